"""On a server with no token, only the user who started it may do more than read."""

import os
import socket
import stat
import subprocess
import sys

import pytest

from services.api import local
from services.cli.announcement import sign_in_link, with_own_key
from tests.support.api import bearer
from tests.support.problems import assert_problem
from tests.support.programs import need

JOB = {"puzzle": "click-on-all", "R": 2, "C": 2}
ROWS = "name,R,C,answer\nZoë,1,1,0 0"
NOBODY = 65534

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux names a socket's owner.")


@on_linux
def test_another_user_may_only_read(api, monkeypatch):
    grading = api.http.post("/v1/puzzles/click-on-all/gradings", content=ROWS).json()["id"]
    api.work()
    assert "Zoë" in api.http.get(f"/v1/jobs/{grading}/results").text
    is_root = os.geteuid() == 0
    if not is_root:  # The client cannot become another user, so the server has to.
        monkeypatch.setattr(os, "geteuid", lambda: NOBODY)

    def status(path, *options):
        command = [need("curl"), "-qs", "--noproxy", "*", "-w", "%{http_code}", api.url + path]
        user = NOBODY if is_root else None
        return int(subprocess.check_output([*command, *options], user=user, cwd="/")[-3:])

    assert status("/v1/jobs") == status("/v1/puzzles") == 200
    for part in ("report", "results", "rejections"):
        assert status(f"/v1/jobs/{grading}/{part}") == 403
    assert status("/v1/jobs", "-XPOST") == status(f"/v1/jobs/{grading}/retry", "-XPOST") == 403


@on_linux
def test_only_an_open_socket_has_an_owner():
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()) as client, server.accept()[0]:
            ends = client.getsockname(), server.getsockname()
            assert local.is_own_connection(*ends)
            client.close()  # The kernel now calls it root's.
            assert not local.is_own_connection(*ends)
        assert not local.is_own_connection(server.getsockname(), ("127.0.0.1", 1))
    assert local.can_tell_users_apart()


def test_where_the_owner_is_unknown_the_key_signs_in(api, monkeypatch):
    monkeypatch.setattr(local, "is_own_connection", lambda *_: False)
    for headers in ({}, bearer("the-key-of-an-earlier-run")):
        refused = api.http.post("/v1/jobs", json=JOB, headers=headers)
        assert_problem(refused, 403, "forbidden", hint="sign-in-PORT.url")
    key = bearer(api.server.context.auth.local_key)
    assert api.http.post("/v1/jobs", json=JOB, headers=key).status_code == 202
    foreign = key | {"Origin": "https://other.example"}
    assert api.http.post("/v1/jobs", json=JOB, headers=foreign).status_code == 403


def test_the_key_is_private_and_goes_only_to_its_own_server(tmp_path):
    url = "http://127.0.0.1:8000"
    with sign_in_link(tmp_path, url, "secret") as link:
        assert link == f"{url}/#token=secret"
        assert stat.S_IMODE((tmp_path / "sign-in-8000.url").stat().st_mode) == 0o600
        assert with_own_key(tmp_path, "http://localhost:8000/") == (url, "secret")
        for other in ("http://127.0.0.1:8001", "http://[::1]:8000", "http://example.org:8000"):
            assert with_own_key(tmp_path, other) == (other, None)
    assert with_own_key(tmp_path, url) == (url, None)


def test_up_then_prints_a_link_and_commands_need_none(embedded):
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
    key = embedded.logs().split("/#token=")[1].split()[0]
    assert embedded.http.get("/v1/me").json()["role"] == "read"
    job = embedded.http.post("/v1/jobs", json=JOB, headers=bearer(key)).json()["id"]
    embedded.run("jobs", "cancel", job)
    assert embedded.client.job(job).state == "cancelled"
