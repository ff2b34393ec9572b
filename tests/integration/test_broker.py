"""Brokers that are shared, encrypted, read-only or damaged."""

import contextlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

import pytest
import trustme

from db.migrate import open_database
from gridproof.settings.model import Settings
from tests.support.servers import PASSWORD, Redis, free_port
from workers.kinds.queues import BUILTIN_QUEUE
from workers.queue.broker import Broker, BrokerUnavailable


@contextlib.contextmanager
def broker_for(**values):
    settings = Settings(**values)
    open_database(settings).close()
    with contextlib.closing(Broker(settings)) as broker:
        yield broker


def received(broker):
    """The shard ids that a worker would get."""
    found = []
    with broker.app.connection_for_read() as connection:
        queue = broker.app.amqp.queues[BUILTIN_QUEUE.name]
        callbacks = [lambda body, _: found.extend(body[0])]
        consumer = connection.Consumer([queue], no_ack=True, callbacks=callbacks)
        with consumer:
            for _ in range(connection.default_channel.queue_declare(queue.name).message_count):
                connection.drain_events(timeout=30)
    return found


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    """It listens with TLS too, under a certificate for 127.0.0.1 from a private CA."""
    folder, authority, port = tmp_path_factory.mktemp("tls"), trustme.CA(), free_port()
    pem = folder / "server.pem"
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    options = ["--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", pem]
    with Redis(options=[*options, "--tls-auth-clients", "no"]) as server:
        server.tls_url, server.ca = f"rediss://:{PASSWORD}@127.0.0.1:{port}", folder / "ca.pem"
        yield server


@pytest.mark.parametrize("embedded", [True, False])
def test_stores_that_share_a_broker_get_only_their_own_messages(redis, tmp_path, embedded):
    shared = {"home": tmp_path, "broker_url": None if embedded else redis.url}
    with (
        broker_for(**shared, database_url=f"sqlite:///{tmp_path}/one.db") as one,
        broker_for(**shared, database_url=f"sqlite:///{tmp_path}/two.db") as two,
    ):
        one.publish(BUILTIN_QUEUE.name, [1, 2])
        two.publish(BUILTIN_QUEUE.name, [3])
        assert (received(two), received(one), received(one)) == ([3], [1, 2], [])


@pytest.mark.parametrize("query", ["ssl_ca_certs={ca}", "ssl_cert_reqs=none"])
def test_tls_with_a_named_authority_or_no_check(redis, tmp_path, query):
    url = f"{redis.tls_url}?{query.format(ca=redis.ca)}"
    with broker_for(home=tmp_path, broker_url=url) as broker:
        broker.publish(BUILTIN_QUEUE.name, [1])
        assert received(broker) == [1]


def test_a_certificate_must_be_trusted_and_name_the_host(redis, tmp_path):
    other_name = f"{redis.tls_url}?ssl_ca_certs={redis.ca}".replace("127.0.0.1", "localhost")
    for url, cause in ((redis.tls_url, "verify failed"), (other_name, "Hostname mismatch")):
        with (
            broker_for(home=tmp_path, broker_url=url) as broker,
            pytest.raises(BrokerUnavailable, match=f"{cause}.*ssl_ca_certs=.*ssl_cert_reqs=none"),
        ):
            broker.ping()


def test_the_database_number_may_be_an_option(redis, tmp_path):
    with broker_for(home=tmp_path, broker_url=redis.url.removesuffix("/0") + "?db=3") as broker:
        broker.publish(BUILTIN_QUEUE.name, [1])
    assert "db3" in redis.command("INFO", "keyspace")


def test_a_replica_is_named_as_one(redis, tmp_path):
    with broker_for(home=tmp_path, broker_url=redis.url) as broker:
        redis.become_replica()
        with pytest.raises(BrokerUnavailable, match="read-only replica"):
            broker.ping()
        redis.become_primary()
        broker.ping()


def test_the_embedded_broker_outlives_damage_and_gives_each_message_to_one_taker(tmp_path):
    with broker_for(home=tmp_path) as broker:
        broker.publish(BUILTIN_QUEUE.name, [1])
        shutil.rmtree(tmp_path / "broker")
        broker.publish(BUILTIN_QUEUE.name, range(2, 100))
        min((tmp_path / "broker").iterdir()).write_bytes(b"\xffdamaged")

        def take_all(_):
            with broker.app.connection_for_read() as connection:
                take = partial(connection.default_channel.basic_get, "gridproof", no_ack=True)
                return [message.decode()[0][0] for message in iter(take, None)]

        with ThreadPoolExecutor(4) as takers:
            assert sorted(chain(*takers.map(take_all, range(4)))) == list(range(3, 100))
