"""Press "Try it out" and "Execute" on every route in /docs, as a newcomer would."""

from tests.support.browser import chromium, visit

FILES = {
    "create_grading": b"R,C,answer\n1,3,2 1 0 0\n",
    "create_judging": b"print()\n",
}
# These make what the others look at, so they go first.
MAKERS = ["create_job", "create_grading", "create_judging", "create_token"]
# The page cannot know a job's id. These routes need that of a certain kind of job.
JOB_FOR = {
    "get_results": "create_grading",
    "list_rejections": "create_grading",
    "get_source": "create_judging",
    "cancel_job": "create_judging",  # it stays open, since no worker judges
    "retry_job": "create_judging",
}


def execute(page, name, job_id):
    block = page.locator(f".opblock[id$='-{name}']")
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Try it out").click()
    if job_id:
        block.locator("tr[data-param-name=id] input").fill(job_id)
    if name in FILES:
        file = {"name": "upload", "mimeType": "text/plain", "buffer": FILES[name]}
        block.locator("input[type=file]").set_input_files(file)
    with page.expect_response(lambda response: response.request.resource_type == "fetch") as sent:
        block.get_by_role("button", name="Execute").click()
    block.locator(".opblock-summary-control").click()
    return sent.value


def test_every_example_works(embedded):
    embedded.settings["token"] = "secret"
    embedded.start_up()
    paths = embedded.http.get("/openapi.json").json()["paths"]
    routes = {route["operationId"]: path for path in paths for route in paths[path].values()}
    assert routes.keys() > {*MAKERS, *JOB_FOR}

    jobs, refused = {}, {}
    with chromium(embedded.url) as window, visit(window, tolerate="status of") as page:
        page.goto("/docs")
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".auth-container input").fill("secret")
        page.locator(".auth-container input").press("Enter")
        page.get_by_role("button", name="Close", exact=True).last.click()

        for name in dict.fromkeys([*MAKERS, *routes]):
            job_id = jobs[JOB_FOR.get(name, "create_job")] if "{id}" in routes[name] else None
            response = execute(page, name, job_id)
            if not response.ok:
                refused[name] = (response.url, response.request.post_data, response.text())
            elif name in ("create_job", "create_grading"):
                jobs[name] = embedded.finish(response.json()["id"]).job
            elif name == "create_judging":
                jobs[name] = response.json()["id"]
            elif name == "check":
                assert response.json()["valid"]
            assert name not in MAKERS or not refused
    assert refused == {}
