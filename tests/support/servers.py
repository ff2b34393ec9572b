"""Real Redis, PostgreSQL and PgBouncer servers on free loopback ports."""

import contextlib
import itertools
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import psycopg
import redis

from tests.support.programs import need
from tests.support.waiting import eventually

PASSWORD = "s3cret-pa55word"
#: The options of a database that knows no encoding, as `initdb` makes one under the C locale.
SQL_ASCII = "ENCODING SQL_ASCII TEMPLATE template0"


def free_port():
    """Below the ephemeral range, so that no client takes it while its server is restarting."""
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port


class Server:
    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def freeze(self):
        self._signal_all(signal.SIGSTOP)

    def thaw(self):
        self._signal_all(signal.SIGCONT)

    def _signal_all(self, number):
        self.process.send_signal(number)
        for child in psutil.Process(self.process.pid).children():
            with contextlib.suppress(psutil.NoSuchProcess):
                child.send_signal(number)

    def _answers(self):
        assert self.process.poll() is None, f"{self.process.args[0]} exited"
        try:
            self.ping()
        except (redis.RedisError, psycopg.OperationalError):
            return False
        return True


class Redis(Server):
    def __init__(self, password=PASSWORD, options=()):
        self._options = list(map(str, options))
        self.program, self.port, self._password = need("redis-server"), free_port(), password
        self.url = f"redis://:{password}@127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self._password]
        self.process = subprocess.Popen(
            [self.program, *options, "--save", "", *self._options], stdout=subprocess.DEVNULL
        )
        eventually(self._answers)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def command(self, *words):
        with redis.Redis.from_url(self.url) as client:
            return client.execute_command(*words)

    def become_replica(self):
        """Read-only, as the old primary is after a failover. Nothing listens where it follows."""
        self.command("REPLICAOF", "127.0.0.1", free_port())

    def become_primary(self):
        self.command("REPLICAOF", "NO", "ONE")

    def ping(self):
        self.command("PING")


class Postgres(Server):
    def __init__(self, durable=False, password=PASSWORD):
        self.program, self.port, self._durable = need("postgres"), free_port(), durable
        self._names, self._password = itertools.count(), password
        # PostgreSQL refuses to run as root, and its user must be able to reach the folder.
        self.owner = {"user": "postgres"} if os.geteuid() == 0 else {}
        self.folder = Path(tempfile.mkdtemp(prefix="gridproof-postgres-"))
        if self.owner:
            shutil.chown(self.folder, "postgres")
        (self.folder / "password").write_text(password)
        options = ["-U", "gridproof", "-A", "md5", "--pwfile", "password"]
        options += ["-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [need("initdb"), "-D", "data", *options],
            check=True,
            stdout=subprocess.DEVNULL,
            cwd=self.folder,
            **self.owner,
        )

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        options += [] if self._durable else ["-F", "-c", "autovacuum=off"]
        self.process = subprocess.Popen(
            [self.program, "-D", "data", *options],
            stderr=subprocess.DEVNULL,
            cwd=self.folder,
            **self.owner,
        )
        eventually(self._answers)

    def stop(self):
        if self.process.poll() is None:
            self.thaw()
        self.process.send_signal(signal.SIGQUIT)  # at once, with recovery at the next start
        self.process.wait()

    def url(self, name, port=None):
        return f"postgresql://gridproof:{self._password}@127.0.0.1:{port or self.port}/{name}"

    def new_database(self, options=""):
        name = f"store{next(self._names)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def become_read_only(self):
        self._set_read_only("on")

    def become_writable(self):
        self._set_read_only("off")

    def _set_read_only(self, value):
        self.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        self.execute("SELECT pg_reload_conf()")
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            show = "SHOW default_transaction_read_only"
            eventually(lambda: connection.execute(show).fetchone() == (value,), every=0.01)

    def ping(self):
        self.execute("SELECT 1")


class PgBouncer(Server):
    """In transaction mode, handing each transaction the session that has been idle longest."""

    def __init__(self, postgres, sessions=4):
        self.program, self.port, self._postgres = need("pgbouncer"), free_port(), postgres
        users = postgres.folder / "users.txt"
        users.write_text(f'"gridproof" "{PASSWORD}"')
        self._config = postgres.folder / f"pgbouncer-{self.port}.ini"
        lines = [
            "[databases]",
            f"* = host=127.0.0.1 port={postgres.port}",
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = md5",
            f"auth_file = {users}",
            "pool_mode = transaction",
            f"default_pool_size = {sessions}",
            "server_round_robin = 1",
            "server_login_retry = 1",  # it would otherwise prolong every outage by up to 15 s
        ]
        self._config.write_text("\n".join(lines))

    def start(self):
        command = [self.program, "--quiet", self._config]
        self.process = subprocess.Popen(command, **self._postgres.owner)
        eventually(self._answers)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def ping(self):
        psycopg.connect(self._postgres.url("postgres", self.port)).close()


def via(server, url):
    """The same URL, through a pooler or a relay."""
    return re.sub(r"(?<=@127\.0\.0\.1:)\d+", str(server.port), url)
