"""On a server with no token, only the user who started it gets more than the probes."""

import os
import pty
import re
import socket
import stat
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import httpx
import pytest

from gridproof.client.sign_in import sign_in_file, with_own_key
from services.api import local
from tests.support import forking
from tests.support.api import bearer
from tests.support.forking import GRIDPROOF
from tests.support.nginx import Nginx
from tests.support.problems import assert_problem
from tests.support.programs import need
from tests.support.waiting import eventually

JOB = {"puzzle": "click-on-all", "R": 2, "C": 2}
NOBODY = 65534

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux names a socket's owner.")


@on_linux
def test_another_user_gets_the_probes_and_nothing_else(api, monkeypatch):
    job = api.finish(api.client.submit(**JOB)).job
    names = defaultdict(lambda: "x", puzzle="click-on-all", id=job)
    paths = api.http.get("/openapi.json").json()["paths"]
    calls = [(method.upper(), path.format_map(names)) for path in paths for method in paths[path]]

    def statuses(calls, user=None):
        quiet = ["--next", "-so", os.devnull, "--noproxy", "*", "-w", "%{http_code} "]
        words = [word for method, path in calls for word in (*quiet, "-X", method, api.url + path)]
        return subprocess.check_output([need("curl"), "-q", *words[1:]], user=user, cwd="/").split()

    assert statuses([("GET", "/v1/puzzles/click-on-all/answer?R=2&C=2")]) == [b"200"]
    stranger = NOBODY if os.geteuid() == 0 else None
    if not stranger:  # The client cannot become another user, so the server has to.
        monkeypatch.setattr(os, "geteuid", lambda: NOBODY)
    replies = zip(calls, statuses(calls, stranger), strict=True)
    answered = {path for (_, path), status in replies if status != b"401"}
    assert answered == {"/healthz", "/readyz", "/readyz/lookups"}


@on_linux
def test_a_forwarded_request_is_not_the_owners(api):
    marks = "Forwarded X-Forwarded-For X-Forwarded-Proto X-Real-IP Via CF-Connecting-IP"
    for name in (*marks.split(), "True-Client-IP", "Tailscale-User-Login"):
        refused = api.http.get("/v1/puzzles", headers={name: "127.0.0.1"})
        assert_problem(refused, 401, "unauthorized", hint="GRIDPROOF_TOKEN")

    proxy = Nginx(api.url)
    proxy.site = proxy.site.replace(
        "proxy_pass", "proxy_set_header X-Forwarded-For $remote_addr; proxy_pass"
    )
    with proxy, httpx.Client(base_url=proxy.url, trust_env=False) as visitor:
        assert visitor.get("/healthz").status_code == 200
        assert visitor.post("/v1/jobs", json=JOB).status_code == 401
        assert visitor.get("/v1/me", headers=bearer(api.server.context.auth.local_key)).is_success


@on_linux
def test_only_an_open_socket_has_an_owner():
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()) as client, server.accept()[0]:
            ends = client.getsockname(), server.getsockname()
            assert local.is_own_connection(*ends)
            client.close()  # The kernel now calls it root's.
            assert not local.is_own_connection(*ends)
        assert not local.is_own_connection(server.getsockname(), ("127.0.0.1", 1))


def test_where_the_owner_is_unknown_the_key_signs_in(api, monkeypatch):
    monkeypatch.setattr(local, "is_own_connection", lambda *_: False)
    for headers in ({}, bearer("the-key-of-an-earlier-run")):
        refused = api.http.post("/v1/jobs", json=JOB, headers=headers)
        assert_problem(refused, 401, "unauthorized", hint=f"sign-in-{api.port}.url")
    key = bearer(api.server.context.auth.local_key)
    assert api.http.post("/v1/jobs", json=JOB, headers=key).status_code == 202
    foreign = key | {"Origin": "https://other.example"}
    assert api.http.post("/v1/jobs", json=JOB, headers=foreign).status_code == 403


def test_the_key_is_private_and_goes_only_to_its_own_server(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_HOME", str(tmp_path))
    url = "http://127.0.0.1:8000"
    with sign_in_file(url, "secret") as file:
        assert (file, file.read_text()) == (tmp_path / "sign-in-8000.url", f"{url}/#token=secret\n")
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert with_own_key("http://localhost:8000/") == (url, "secret")
        for other in ("http://127.0.0.1:8001", "http://[::1]:8000", "http://example.org:8000"):
            assert with_own_key(other) == (other, None)
    assert with_own_key(url) == (url, None)


def test_a_terminal_is_shown_the_sign_in_link(embedded):
    screen, terminal = pty.openpty()
    with os.fdopen(screen) as screen, os.fdopen(terminal, "w") as terminal:
        command = [GRIDPROOF, "api", "--port", str(embedded.port)]
        streams = {"stdin": subprocess.DEVNULL, "stdout": terminal, "stderr": terminal}
        with forking.popen(command, env=embedded.env, **streams) as server:
            try:
                shown = next(line for line in screen if "sign in" in line)
                link = (embedded.home / f"sign-in-{embedded.port}.url").read_text()
            finally:
                server.kill()
    assert shown.endswith(link)


def test_a_log_names_the_links_file_and_the_owners_programs_need_no_link(embedded, monkeypatch):
    embedded.patch(
        """
        import sys
        if "api" in sys.orig_argv:
            from services.api import local
            local.is_own_connection = lambda *_: False
        """
    )
    embedded.start_api()
    embedded.settings["url"] = embedded.url
    file = Path(eventually(lambda: re.search("the link in (.*)", embedded.logs()))[1])
    key = file.read_text().strip().partition("/#token=")[2]
    assert key not in embedded.logs()
    assert embedded.http.get("/v1/me").status_code == 401
    job = embedded.http.post("/v1/jobs", json=JOB, headers=bearer(key)).json()["id"]
    embedded.run("jobs", "cancel", job)
    monkeypatch.setenv("GRIDPROOF_HOME", str(embedded.home))
    assert embedded.client.job(job).state == "cancelled"
