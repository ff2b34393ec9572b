import ssl
import time

import pytest
import trustme

from gridproof import ApiError, Client
from gridproof.errors import InvalidInput
from tests.support.api import Api
from tests.support.nginx import Nginx
from tests.support.receiver import Receiver, status


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """It has no workers, so a job stays open until it is cancelled."""
    limits = {"max_batch": 7, "max_cells": 20}
    with Api(tmp_path_factory.mktemp("client"), access_log=True, **limits) as api:
        api.finish(api.client.submit("click-on-all", R=(1, 4), C=(1, 5)))
        yield api


def test_a_lookup_is_split_by_both_limits(api):
    sizes = [(R, C) for R in range(1, 5) for C in range(1, 6)] + [(4, 5)] * 20 + [(1, 9)]
    instances = [{"R": R, "C": C} for R, C in sizes]
    *hits, miss = api.client.lookup("click-on-all", iter(instances))
    assert ([hit.params for hit in hits], miss) == (instances[:-1], None)
    assert api.client.lookup("click-on-all", []) == []
    with pytest.raises(ApiError, match=r"^Item 42 of instances: .*GRIDPROOF_MAX_CELLS"):
        api.client.lookup("click-on-all", [*instances, {"R": 9, "C": 9}])


def test_a_misspelt_argument_is_refused_and_not_ignored(api):
    calls = (api.client.submit, api.client.audit, api.client.stored, api.client.export)
    for call in calls:
        with pytest.raises(ApiError, match="rows"):
            list(call("click-on-all", rows=2))


def test_waiting_listens_and_does_not_poll(api, caplog):
    caplog.set_level("INFO", "gridproof.access")
    job, seen = api.client.submit("lilypads", R=2, C=2), []

    def cancel_after_a_keep_alive(job):
        seen.append(job.state)
        if len(seen) == 3:
            api.client.cancel(job.id)

    assert api.client.wait(job.id, on_progress=cancel_after_a_keep_alive).state == "cancelled"
    assert caplog.messages.count(f"GET /v1/jobs/{job.id}") == 1


@pytest.mark.parametrize("timeout", [0, 1.5])
def test_waiting_gives_up_on_time(api, timeout):
    job, began = api.client.submit("lilypads", R=2, C=2), time.monotonic()
    with pytest.raises(TimeoutError, match=job.id):
        api.client.wait(job.id, timeout=timeout)
    assert time.monotonic() - began >= timeout


def test_waiting_outlasts_a_proxy_that_refuses_streams(api):
    job, seen = api.client.submit("lilypads", R=2, C=2), []

    def cancel_later(job):
        seen.append(job)
        if len(seen) == 3:
            api.client.cancel(job.id)

    proxy = Nginx(api.url)
    proxy.site = proxy.site.replace("location", "location ~ /events$ { return 403; } location")
    with proxy, Client(proxy.url) as client:
        assert client.wait(job.id, on_progress=cancel_later).state == "cancelled"
        with pytest.raises(ApiError, match="There is no job"):
            client.wait("abc")


def test_a_private_authority_can_be_trusted(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(file := tmp_path / "ca.pem")

    def jobs(**options):
        with Client(server.url, retry_seconds=600, **options) as client:
            return list(client.jobs())

    with Receiver(tls) as server:
        server.reply = status(200, b'{"items": [], "next_cursor": null}')
        with pytest.raises(ApiError, match="SSL_CERT_FILE"):
            jobs()
        for verify in (file, str(file), False, ssl.create_default_context(cafile=file)):
            assert jobs(verify=verify) == []
        with pytest.raises(InvalidInput, match="Cannot read certificates"):
            jobs(verify=tmp_path / "missing.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(file))
        assert jobs() == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (status(200, b"<h1>Log in</h1>", content_type="text/html"), "200 OK with a web page"),
        (status(200, b"{}"), "not one of gridproof's"),
        (status(302, location="/login?state=1"), "302 Found, to '/login'"),
        (status(413, b"too large"), "413"),
        (status(502, b'{"error": "upstream"}'), "502 Bad Gateway"),
        (status(200, b"not gzip", content_encoding="gzip"), "No reply|not one of"),
    ],
)
def test_what_a_proxy_answers_in_the_servers_place_is_our_error(reply, cause):
    with Receiver() as proxy, Client(proxy.url, retry_seconds=0) as client:
        proxy.reply = reply
        for call in (client.job, client.wait, client.report, lambda p: list(client.export(p))):
            with pytest.raises(ApiError, match=cause):
                call("abc")


def test_a_forward_proxy_that_refuses_or_is_mistyped(monkeypatch):
    monkeypatch.setattr("gridproof.client.transport.is_local", lambda _: False)
    monkeypatch.setenv("no_proxy", "")
    with Receiver() as proxy:
        url, proxy.reply = proxy.url.replace("http", "https"), status(407)
        monkeypatch.setenv("https_proxy", proxy.url)
        with Client(url, retry_seconds=0) as client, pytest.raises(ApiError, match=r"proxy.* 407"):
            client.job("abc")
    monkeypatch.setenv("https_proxy", "ftp://me:hunter2x@127.0.0.1")
    with pytest.raises(InvalidInput, match="HTTPS_PROXY") as refusal:
        Client(url)
    assert "hunter2x" not in str(refusal.value)
