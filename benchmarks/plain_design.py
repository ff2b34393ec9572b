"""What the obvious design costs: one Celery task and one JSON row for each instance."""

import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from celery import Celery

import gridproof
from benchmarks.baseline import Reference
from benchmarks.measuring import Row, scaled
from tests.support.servers import Redis
from tests.support.waiting import eventually

SAMPLE, DOMAIN = scaled(2000), 1_625_625

app = Celery(broker=os.environ.get("PLAIN_BROKER"))


def solve_and_store(file: str, params: dict[str, int]) -> None:
    answer = gridproof.solve("lilypads", **params)  # replays it with the plain validator, too
    with closing(sqlite3.connect(file, timeout=30)) as store, store:
        store.execute("INSERT INTO answers VALUES (?, ?)", (json.dumps(params), json.dumps(answer)))


task = app.task(name="solve")(solve_and_store)


def sampled(reference: Reference) -> Iterator[Row]:
    with TemporaryDirectory() as folder, Redis() as redis:
        app.conf.broker_url = redis.url
        command = [sys.executable, "-m", "celery", "-A", __name__, "worker", "--concurrency", "2"]
        env, quiet = os.environ | {"PLAIN_BROKER": redis.url}, subprocess.DEVNULL
        with subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet) as worker:
            try:
                _run(Path(folder, "warm-up"), 20)
                seconds = _run(Path(folder, "sample"), SAMPLE) * DOMAIN / SAMPLE
            finally:
                worker.terminate()
        size = Path(folder, "sample").stat().st_size * DOMAIN / SAMPLE
    base = reference.seconds()
    yield Row(
        f"One task and one JSON row per instance ({SAMPLE:,} sampled, scaled)",
        f"{seconds:,.0f} s, {size / 1e9:.1f} GB",
        f"reference.c: {base:.2f} s",
        f"{seconds / base:,.0f}×",
    )


def _run(file: Path, count: int) -> float:
    chance, sides = random.Random(1), range(1, 51)
    with closing(sqlite3.connect(file, timeout=30)) as store:
        store.execute("CREATE TABLE answers (params TEXT, answer TEXT)")
        began = time.perf_counter()
        for _ in range(count):
            R, C = chance.choices(sides, weights=sides, k=2)
            task.delay(
                str(file), {"R": R, "C": C, "r0": chance.randrange(R), "c0": chance.randrange(C)}
            )
        stored = "SELECT max(rowid) FROM answers"
        eventually(lambda: store.execute(stored).fetchall() == [(count,)], every=0.1)
        return time.perf_counter() - began
