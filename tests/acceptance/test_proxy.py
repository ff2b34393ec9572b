"""The manual's worked deployment: `gridproof up` behind nginx, with TLS and under a sub-path."""

import json
import os
import re
import ssl
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
import trustme

from tests.support.nginx import Nginx
from tests.support.problems import assert_problem
from tests.support.stack import GRIDPROOF, ROOT, Process, Stack
from tests.support.waiting import eventually

JOB = {"puzzle": "click-on-all", "R": [1, 3], "C": 3}
ANSWER = "v1/puzzles/click-on-all/answer?R=3&C=3"
FRIEND = "https://friend.example"


def from_manual(language, replacements):
    """A block of the section, with this test's addresses and files in place of the manual's."""
    section = (ROOT / "docs/deploy.md").read_text().partition("## Behind a proxy")[2]
    block = re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1]
    for written, ours in replacements.items():
        assert written in block
        block = block.replace(written, str(ours))
    return block


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """`site.public` goes through nginx with the pipeline's token. `site.job` has finished."""
    with ExitStack() as opened:
        stack = opened.enter_context(Stack(tmp_path_factory.mktemp("site"), cors_origins=FRIEND))
        authority, pem, proxy = trustme.CA(), stack.folder / "site.pem", Nginx(stack.url)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
        origin = f"https://127.0.0.1:{proxy.port}"
        stack.public_url = f"{origin}/tools/grid"

        ours = {"--port 8000": f"--port {stack.port}", "https://example.org": origin}
        script = from_manual("sh", ours | {"--workers 2": "--workers 1"})
        env = stack.env | {"PATH": f"{Path(GRIDPROOF).parent}{os.pathsep}{os.environ['PATH']}"}
        up = Process(["sh", "-ec", script], env, stack.folder / "up.log", stack.folder)
        stack.processes.append(up)

        ours = {"listen 443": f"listen 127.0.0.1:{proxy.port}", "http://127.0.0.1:8000": stack.url}
        ours |= {"/etc/ssl/example.org.pem": pem, "/etc/ssl/private/example.org.key": pem}
        proxy.site = from_manual("nginx", ours)
        opened.enter_context(proxy)

        def is_ready():
            assert up.popen.poll() is None, stack.logs()
            with suppress(httpx.TransportError):
                return stack.http.get("/readyz").is_success

        eventually(is_ready, seconds=150, every=0.4)
        trust = ssl.create_default_context()
        authority.configure_trust(trust)
        token = (stack.folder / "nightly.token").read_text().strip()
        options = {"headers": {"Authorization": f"Bearer {token}"}, "timeout": 90}
        public = httpx.Client(base_url=stack.public_url, verify=trust, trust_env=False, **options)
        stack.public = opened.enter_context(public)
        stack.job = public.post("v1/jobs", json=JOB).headers["location"]
        assert '"succeeded"' in public.get(f"{stack.job}/events").text
        yield stack


def test_location_and_redirects_keep_the_scheme_and_the_path(site):
    assert site.job.startswith(f"{site.public_url}/v1/jobs/")
    assert site.public.get(site.job).json()["submitted_by"] == "nightly"
    redirect = site.public.get("v1/jobs/?limit=1")
    assert redirect.status_code == 307
    assert redirect.headers["location"] == f"{site.public_url}/v1/jobs?limit=1"


@pytest.mark.parametrize("page", ["", "jobs", "docs"])
def test_pages_link_under_the_path_and_also_work_without_the_proxy(site, page):
    links = re.findall(r'(?:src|href)="(/[^"]*)"', site.public.get(page).text)
    assert len(links) > 2
    for link in links:
        assert site.public.get(str(site.public.base_url.join(link))).is_success, link
        assert site.http.get(link).is_success, link


def test_the_public_path_is_no_way_around_the_guard(site):
    assert site.public.get("openapi.json").json()["servers"] == [{"url": "/tools/grid"}]
    assert_problem(site.http.get("/tools/grid/v1/jobs"), 401, "unauthorized")
    assert_problem(site.public.get("tools/grid/v1/tokens"), 403, "forbidden")


def test_head_gives_the_headers_of_get(site):
    export = "v1/puzzles/click-on-all/export?R=1-3&C=3"
    for path in ["", "healthz", "readyz", "v1/me", ANSWER, export, f"{site.job}/events", "v1/none"]:
        head, get = site.public.head(path), site.public.get(path)
        assert (head.status_code, head.content) == (get.status_code, b""), path
        for name in ("content-type", "content-length", "etag", "x-total-count"):
            assert head.headers.get(name) == get.headers.get(name), (path, name)
    assert "Traceback" not in site.logs()


def test_a_304_says_how_to_cache(site):
    first = site.public.get(ANSWER)
    again = site.public.get(ANSWER, headers={"If-None-Match": first.headers["etag"]})
    assert again.status_code == 304
    for name in ("cache-control", "etag", "vary"):
        assert again.headers[name] == first.headers[name]


@pytest.mark.parametrize(
    ("path", "allowed"),
    [("v1/jobs", "GET, HEAD, POST"), (ANSWER, "GET, HEAD, POST"), ("v1/tokens/x", "DELETE")],
)
def test_allow_lists_every_method_of_the_path(site, path, allowed):
    refused = site.public.put(path)
    assert_problem(refused, 405, "method_not_allowed")
    assert refused.headers["allow"] == allowed


def test_only_the_listed_origins_may_call(site):
    def preflight(origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST", "Authorization": ""}
        headers["Access-Control-Request-Headers"] = "authorization,idempotency-key"
        return site.public.options("v1/jobs", headers=headers)

    assert preflight(FRIEND).is_success
    assert preflight(FRIEND).headers["access-control-allow-origin"] == FRIEND
    assert "access-control-allow-origin" not in preflight("https://other.example").headers

    refused = site.public.get(ANSWER, headers={"Origin": FRIEND, "Authorization": ""})
    assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (401, FRIEND)
    served = site.public.get(ANSWER, headers={"Origin": FRIEND})
    assert {"ETag", "Location"} < set(served.headers["access-control-expose-headers"].split(", "))


def test_an_error_names_the_proxys_request_id_and_so_does_the_log(site):
    refused = site.public.get("v1/jobs/none?x=%0A")
    request_id = refused.json()["request_id"]
    assert request_id == refused.headers["x-request-id"]
    assert len(request_id) == 32  # nginx's, and not one of ours

    (line,) = eventually(lambda: re.findall(f".*{request_id}.*", site.logs()))
    expected = {"message": "GET /v1/jobs/none?x=%0A", "route": "/v1/jobs/{id}", "status": 404}
    assert json.loads(line).items() > (expected | {"caller": "nightly", "role": "submit"}).items()
