import base64
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import SecretStr
from sqlalchemy import select, update
from standardwebhooks import Webhook

from db import schema
from db.connection.clock import NOW
from db.queue import admission, jobs
from db.queue import webhooks as deliveries
from tests.support.receiver import Receiver, status
from tests.support.servers import free_port
from tests.support.store import Store
from workers.queue import webhooks

SECRET = "whsec_" + base64.b64encode(b"a key for the tests only").decode()


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


class Announcer(Store):
    def send_to(self, url):
        hook = {"webhook_url": SecretStr(url), "webhook_secret": SecretStr(SECRET)}
        super().__init__(self.database, self.settings.model_copy(update=hook))

    def end_a_job(self):
        job_id = self.submit()
        self.do(jobs.cancel, job_id)
        return job_id

    def deliveries(self):
        return self.do(deliveries.newest, [], None, 100)

    def deliver(self):
        webhooks.deliver_due(self.database, self.settings)
        return self.deliveries()

    def make_due(self):
        self.execute(update(schema.webhooks).values(due_at=0))


@pytest.fixture
def store(database, settings, receiver):
    store = Announcer(database, settings)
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


def test_a_failure_is_retried_for_a_day_and_then_given_up(store, receiver):
    receiver.reply = status(500)
    store.end_a_job()
    pauses = []
    while (delivery := store.deliver()[0]).state == "pending":
        pauses.append(delivery.due_at - store.execute(select(NOW))[0])
        store.make_due()
    assert 0 < pauses[0] <= 5
    assert 24 < sum(pauses) / 3600 < 25
    assert (delivery.state, delivery.error) == ("failed", "The receiver answered 500.")
    assert len(receiver.requests) == delivery.attempts
    assert len({(headers["webhook-id"], body) for _, headers, body in receiver.requests}) == 1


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
    webhooks.prune(store.database, store.settings)
    assert store.execute(select(schema.webhooks.c.state)) == ["pending"]
