import base64
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from pydantic import SecretStr
from sqlalchemy import select, update
from standardwebhooks import Webhook

from db import schema
from db.connection.sql import NOW
from db.queue import admission, jobs
from db.queue import webhooks as deliveries
from tests.support.receiver import Receiver, status
from tests.support.servers import free_port
from tests.support.store import Store
from workers.queue import webhooks

SECRET = "whsec_" + base64.b64encode(b"a key for the tests only").decode()
sqlite_only = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


class AnnouncingStore(Store):
    def send_to(self, url, secret=SECRET):
        hook = {"webhook_url": SecretStr(url), "webhook_secret": SecretStr(secret)}
        super().__init__(self.database, self.settings.model_copy(update=hook))
        self.announcer = webhooks.Announcer(self.database, self.settings)

    def end_a_job(self):
        job_id = self.submit()
        self.do(jobs.cancel, job_id)
        return job_id

    def deliveries(self):
        return self.do(deliveries.newest, [], None, 100)

    def deliver(self):
        self.announcer.deliver_due()
        return self.deliveries()

    def make_due(self):
        self.execute(update(schema.webhooks).values(due_at=0))


@pytest.fixture
def store(database, settings, receiver):
    store = AnnouncingStore(database, settings)
    store.send_to(f"{receiver.url}/hook")
    return store


def test_a_job_is_announced_signed_and_as_it_ended(store, receiver):
    job_id = store.end_a_job()
    store.do(admission.retry, job_id, 10)
    store.do(jobs.cancel, store.single())
    (delivery,) = store.deliver()
    store.make_due()
    store.deliver()

    ((path, headers, body),) = receiver.requests
    message = Webhook(SECRET).verify(body, headers)
    assert (path, headers["webhook-id"], delivery.state) == ("/hook", delivery.id, "delivered")
    assert (message["type"], message["data"]["id"]) == ("job.finished", job_id)
    assert message["data"]["state"] == "cancelled"
    assert message["timestamp"] == message["data"]["finished_at"]


@sqlite_only
def test_a_failure_is_retried_for_three_days_and_then_given_up(store, receiver):
    receiver.reply = status(500)
    store.end_a_job()
    pauses = []
    while (delivery := store.deliver()[0]).state == "pending":
        pauses.append(delivery.due_at - store.execute(select(NOW))[0])
        store.make_due()
    assert 0 < pauses[0] <= 5
    assert 68 < sum(pauses) / 3600 < 77
    assert (delivery.state, delivery.error) == ("failed", "The receiver answered 500.")
    assert len(receiver.requests) == delivery.attempts
    assert len({(headers["webhook-id"], body) for _, headers, body in receiver.requests}) == 1


@sqlite_only
@pytest.mark.parametrize(
    ("code", "header", "seconds"),
    [(503, "600", 600), (429, "date", 600), (429, "9" * 30, 86400), (502, "soon", 5)],
)
def test_a_receiver_that_asks_for_a_pause_gets_it(store, receiver, code, header, seconds):
    date = formatdate(time.time() + 600, usegmt=True)
    receiver.reply = status(code, retry_after=date if header == "date" else header)
    store.end_a_job()
    assert seconds - 4 < store.deliver()[0].due_at - store.execute(select(NOW))[0] <= seconds
    store.end_a_job()
    store.deliver()
    assert len(receiver.requests) == 1


@sqlite_only
def test_a_receiver_that_is_gone_gets_nothing_more_until_a_restart(store, receiver):
    receiver.reply = status(410)
    for _ in range(2):
        store.end_a_job()
        newest = store.deliver()[0]
        assert (newest.state, "410 Gone" in newest.error) == ("failed", True)
    assert len(receiver.requests) == 1
    receiver.reply = status(204)
    store.send_to(receiver.url)
    store.end_a_job()
    assert store.deliver()[0].state == "delivered"


@sqlite_only
def test_while_a_key_is_replaced_both_verify(store, receiver):
    new = "whsec_" + base64.b64encode(b"n" * 64).decode()
    store.send_to(receiver.url, f"{new} {SECRET}")
    job_id = store.end_a_job()
    store.deliver()
    ((_, headers, body),) = receiver.requests
    assert {Webhook(key).verify(body, headers)["data"]["id"] for key in (new, SECRET)} == {job_id}


def test_several_processes_send_each_once(store, receiver):
    ended = [store.end_a_job() for _ in range(20)]
    with ThreadPoolExecutor(4) as processes:
        list(processes.map(lambda _: store.deliver(), range(4)))
    sent = [Webhook(SECRET).verify(body, headers) for _, headers, body in receiver.requests]
    assert sorted(message["data"]["id"] for message in sent) == sorted(ended)


def test_a_backlog_is_sent_four_at_a_time(store, receiver):
    def reply(handler):
        under_way.append(sum(d.state == "pending" and d.attempts for d in store.deliveries()))
        status(204)(handler)

    under_way, receiver.reply = [], reply
    for _ in range(10):
        store.end_a_job()
    store.deliver()
    assert under_way == [4] * 8 + [2] * 2


def test_a_delivery_outlives_the_process_that_claimed_it(store, receiver):
    store.end_a_job()
    (abandoned,) = store.do(deliveries.claim, 1, 60)
    assert (store.deliver()[0].state, receiver.requests) == ("pending", [])
    store.make_due()
    store.deliver()
    store.do(deliveries.record_failure, abandoned, "too late", None)
    assert (store.deliver()[0].state, len(receiver.requests)) == ("delivered", 1)


@sqlite_only
def test_no_receiver_can_redirect_or_hold_a_delivery(store, receiver, monkeypatch):
    def endless(start):
        def reply(handler):
            handler.wfile.write(start)
            while not receiver.closed.wait(0.02):
                handler.wfile.write(b"x")

        return reply

    store.end_a_job()
    receiver.reply = status(307, location=f"{receiver.url}/elsewhere")
    assert "redirects are not followed" in store.deliver()[0].error
    assert [path for path, *_ in receiver.requests] == ["/hook"]

    store.make_due()
    receiver.reply = endless(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    with monkeypatch.context() as patch:
        patch.setattr(webhooks, "_REPLY_SECONDS", 0.3)
        assert "no reply within" in store.deliver()[0].error

    store.make_due()
    receiver.reply = endless(b"HTTP/1.1 200 OK\r\n\r\n")
    assert store.deliver()[0].state == "delivered"


def test_errors_hold_no_secret_and_only_settled_deliveries_are_pruned(store, caplog):
    store.send_to(f"http://someone:hunter2x@127.0.0.1:{free_port()}/T0KEN-in-path")
    store.end_a_job()
    (delivery,) = store.deliver()
    assert "could not be sent" in delivery.error
    assert not any(secret in delivery.error + caplog.text for secret in ("hunter2x", "T0KEN"))

    store.end_a_job()
    store.do(deliveries.record_failure, delivery, "given up", None)
    store.make_due()
    store.do(deliveries.prune, keep_days=30)
    assert store.execute(select(schema.webhooks.c.state)) == ["pending"]
