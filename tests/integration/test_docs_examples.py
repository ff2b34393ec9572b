"""Every example in /docs works, with the values that "Try it out" fills in."""

import io

import pytest

from db.queue import fleet
from tests.support.api import Api

FILES = {
    "create_grading": b"R,C,answer\n1,3,2 1 0 0\n",
    "create_judging": b"print()\n",
}
FILES["preview_grading"] = FILES["create_grading"]
# These make what the others look at, so they go first.
MAKERS = ["create_job", "create_grading", "create_judging", "create_token"]
# The page cannot know a job's id. These routes need that of a certain kind of job.
JOB_FOR = {
    "get_results": "create_grading",
    "get_marks": "create_grading",
    "get_choices": "create_grading",
    "list_rejections": "create_grading",
    "get_refusal": "refused_grading",
    "delete_job": "deleted_grading",
    "dismiss_job": "refused_grading",
    "get_source": "create_judging",
    "cancel_job": "create_judging",  # it stays open, since no shard is run after it is made
    "retry_job": "create_judging",
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("docs"), token="secret") as api:
        with api.database.write() as connection:  # Without a worker, /readyz is rightly a 503.
            fleet.check_in(connection, "test", 600, state="ready", queues=[], versions={})
        api.routes = {
            route["operationId"]: route | {"method": method, "path": path}
            for path, methods in api.http.get("/openapi.json").json()["paths"].items()
            for method, route in methods.items()
        }
        yield api


def body_of(route):
    content = route.get("requestBody", {}).get("content", {})
    return content["application/json"]["example"] if "application/json" in content else None


def execute(http, route, job_id):
    given = {"path": {}, "query": {}, "header": {}}
    for parameter in route.get("parameters", ()):
        value = parameter.get("example", parameter["schema"].get("default"))
        if isinstance(value, dict):  # The page sends each entry as a parameter of its own.
            given[parameter["in"]] |= value
        elif value not in (None, "", []):
            given[parameter["in"]][parameter["name"]] = value
    return http.request(
        route["method"],
        route["path"].format(id=job_id, **given["path"]),
        params=given["query"],
        headers=given["header"],
        json=body_of(route),
        content=FILES.get(route["operationId"]),
    )


def test_every_example_works(served):
    assert served.routes.keys() > {*MAKERS, *JOB_FOR}
    jobs = {}
    for name in ("refused_grading", "deleted_grading"):
        job = served.client.grade("collect-all-coins", io.BytesIO(b"Zo\xeb,R,C,answer\n"))
        jobs[name] = job.id
    for name in dict.fromkeys([*MAKERS, *served.routes]):
        job_id = jobs.get(JOB_FOR.get(name, "create_job"))
        response = execute(served.http, served.routes[name], job_id)
        assert response.is_success, (name, response.text)
        if name == "create_judging":
            jobs[name] = response.json()["id"]
        elif name in ("create_job", "create_grading"):
            jobs[name] = served.finish(response.json()["id"]).job
        elif name == "check":
            assert response.json()["valid"]
