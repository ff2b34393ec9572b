"""What a release stored opens whole today, and what it left open ends as it would have then."""

import csv
import gzip
import hashlib
import io
import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from db.queue import jobs
from gridproof import registry
from tests.release import store
from tests.release.store import BUSY_STORES, reply_to, restore
from tests.support.judging import need_sandbox
from tests.support.receiver import Receiver
from tests.support.servers import SQL_ASCII
from tests.support.waiting import eventually

QUIET = sorted(Path(__file__).with_name("stores").glob("*/*.gz"))
BUSY = sorted(path for path in BUSY_STORES.glob("*/*.gz") if ".json" not in path.name)

#: Sentences that are composed for each reply, and so may be reworded.
PROSE = {"checks", "detail", "title", "reproduce"}
#: Fields that the changelog lists as gone.
RETIRED = {"keeps_state"}
#: What is not stored, or goes on changing while a job is open.
PASSING = {"request_id", "waiting", "eta_seconds"}
CLOCKS = {"timings", "seconds", "rate", "active_seconds"}
#: Up to 2.0.0, an installed plug-in's versions did not follow its code. Its results are replayed.
REPLAYED = {"solver_version", "validator_version", "job", "verified_at"}
#: What depends on which instances a sample has. An open job draws its sample again.
DRAWN = {"scope", "solved", "asserted"}


def each(stores):
    return pytest.mark.parametrize("saved", stores, ids=lambda p: f"{p.parent.name}-{p.stem}")


def differences(now, then, where, ignored=frozenset()):
    """Replies may have gained fields, and tables columns."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then.keys() - PROSE - RETIRED - PASSING - ignored:
            yield from differences(now.get(key, "(gone)"), then[key], f"{where}.{key}", ignored)
    elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        for number, pair in enumerate(zip(now, then, strict=True)):
            yield from differences(*pair, f"{where}[{number}]", ignored)
    elif isinstance(then, str) and isinstance(now, str) and then.startswith(("line,", '{"')):
        yield from differences(rows_of(now), rows_of(then), where, ignored)
    elif now != then:
        yield f"{where}: {now!r:.300} was {then!r:.300}"


def rows_of(text):
    if text.startswith("{"):
        return [json.loads(line) for line in text.splitlines()]
    return list(csv.DictReader(io.StringIO(text)))


def assert_none(found):
    found = sorted(found)
    assert not found, "\n".join(found)


def test_each_release_has_its_stores():
    for stores, releases in (
        (QUIET, ["1.0.0", "1.1.0"]),
        (BUSY, ["1.0.0", "1.1.0", "2.0.0", "2.0.0-ranges", "3.0.0"]),
    ):
        expected = {(release, name) for release in releases for name in ("sqlite", "postgresql")}
        assert {(path.parent.name, path.stem) for path in stores} >= expected


def test_the_comparison_allows_additions_and_nothing_else():
    then = {"a": [{"n": 1}], "csv": "line,code\n2,ok\n"}
    assert_none(differences({"a": [{"n": 1, "m": 2}], "csv": "line,x,code\n2,,ok\n"}, then, ""))
    for change in ({"a": [{"n": 2}]}, {"a": [{}]}, {"a": []}, {"csv": "line,code\n3,ok\n"}):
        assert list(differences(then | change, then, ""))


@pytest.mark.parametrize("options", ["", SQL_ASCII], ids=["UTF8", "SQL_ASCII"])
def test_names_in_any_script_survive_the_upgrade(options, embedded, request):
    restore(BUSY_STORES / "1.1.0/postgresql.gz", embedded, request, options)
    with psycopg.connect(embedded.settings["database_url"], client_encoding="utf8") as connection:
        old = dict(connection.execute("SELECT id, request FROM jobs").fetchall())
        upload = next(job_id for job_id, fields in old.items() if "filename" in fields)
        named = json.dumps(old[upload] | {"filename": "Übung.csv"}), json.dumps({"who": "Zoë"})
        change = "UPDATE jobs SET request = %s, labels = %s WHERE id = %s"
        connection.execute(change, (*named, upload))
    with embedded.database.read() as connection:
        (job,) = jobs.newest(connection, labels={"who": "Zoë"})
        forced = {job.id for job in jobs.newest(connection, replaces_results=[True])}
    assert (job.id, job.request["filename"]) == (upload, "Übung.csv")
    assert forced == {job_id for job_id, fields in old.items() if fields.get("force")} != set()


def test_a_sqlite_store_does_not_grow_in_the_upgrade(embedded, request):
    """A journal holds each old page once at most, so the peak is then twice the store's size."""
    restore(BUSY_STORES / "1.1.0/sqlite.gz", embedded, request)
    file, draw = embedded.home / "gridproof.db", random.Random(0)
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.row_factory = sqlite3.Row
        block = dict(connection.execute("SELECT * FROM blocks").fetchone())
        for start in range(1, 600):
            row = block | {"r": 99, "start": start, "payload": draw.randbytes(start * 100)}
            connection.execute(f"INSERT INTO blocks VALUES (:{', :'.join(row)})", row)
        (count,) = connection.execute("SELECT count(*) FROM blocks").fetchone()
    before = file.stat().st_size
    assert embedded.sql("SELECT count(*) FROM blocks") == [(count,)]
    assert file.stat().st_size < 1.1 * before


@each(QUIET)
def test_a_quiet_store_opens_whole_and_its_open_job_finishes(saved, embedded, request):
    then = json.loads(saved.with_suffix(".json").read_text())
    restore(saved, embedded, request)
    embedded.start_up()

    assert {job.id for job in embedded.client.jobs()} == then["jobs"].keys()
    for job_id, replies in then["jobs"].items():
        for part, reply in replies.items():
            path = f"/v1/jobs/{job_id}/{part}".removesuffix("/job")
            assert_none(differences(reply_to(embedded, path), reply, path))
        if not replies:
            assert embedded.finish(job_id).solved == 8 * 45
        elif replies["job"]["kind"] == "solve" and replies["job"]["done"] > 1:
            job = embedded.client.job(job_id)
            audit = embedded.finish(embedded.client.audit(job.puzzle, R=job.R, C=job.C))
            assert (audit.digest, audit.damaged) == (replies["report"]["digest"], [])

    for key, block in then["blocks"].items():
        assert_is_served(embedded, *key.split(), block)
    for name, (role, digest) in then.get("tokens", {}).items():
        stored = embedded.sql(f"SELECT role, digest FROM tokens WHERE name = '{name}'")
        assert stored == [(role, bytes.fromhex(digest))]


def assert_is_served(stack, puzzle, R, C, start, block):
    R, C, start = int(R), int(C), int(start)
    instances = [{"R": R, "C": C}]
    if puzzle == "lilypads":
        starts = [start] if start else range(R * C)  # only a lone answer starts elsewhere
        instances = [{"R": R, "C": C, "r0": n // C, "c0": n % C} for n in starts]
    results = stack.client.lookup(puzzle, instances)
    assert results.count(None) == len(block["withheld"]), (puzzle, R, C)
    if not block["withheld"]:
        answers = json.dumps([result.answer for result in results])
        assert hashlib.sha256(answers.encode()).hexdigest() == block["answers"]
        assert [r.certificate for r in results if not r.solvable] == block["certificates"]
        assert [r.solutions for r in results] == (block["solutions"] or [None] * len(results))


@each(BUSY)
def test_a_busy_store_opens_whole_and_its_work_goes_on(saved, embedded, request):
    then = json.loads(gzip.decompress(saved.with_suffix(".json.gz").read_bytes()))
    if judges := "a queued judging" in then["open"]:
        need_sandbox()
    restore(saved, embedded, request)
    with Receiver() as receiver:
        store.configure(embedded, then["plugins"], receiver)
        embedded.start_api()
        eventually(lambda: not reply_to(embedded, "/v1/puzzles")["unavailable"])
        assert_none(changed_replies(embedded, then))
        assert_tokens_and_keys_hold(embedded, then)
        assert reply_to(embedded, "/v1/workers")["paused"] == then.get("paused", False)

        embedded.sql("UPDATE webhooks SET due_at = 0")  # or they would wait out their back-off
        embedded.start("worker", "--workers", 1, *["--judge"] if judges else [])
        embedded.http.post("/v1/queue/resume").raise_for_status()
        eventually(lambda: not list(changed_installed_results(embedded, then)), every=0.3)
        reports = store.carry_on(embedded, then)
        # An upgrade may do a job's work again, and a new job has an id of its own.
        ignored = CLOCKS | {"slowest", "job", "reused", "steps"}
        is_before_3 = int(saved.parent.name.split(".")[0]) < 3
        for name, report in then["reports"].items():
            more = changed_in_3(report, then) if is_before_3 else set()
            assert_none(differences(reports[name], report, name, ignored | more))
        assert_pending_webhooks_arrive(receiver, then)


def changed_in_3(report, then):
    """The fields of a report that 3.0.0 fills in otherwise than the releases before it."""
    fields = {"input"}  # A judging gives the input of every failure.
    if report["puzzle"] in then["plugins"]["installed"]:
        fields |= REPLAYED
    if report["puzzle"] not in registry.BUILTIN:
        fields |= {"digest"}  # It is a sum over instances.
        if report.get("sampled"):
            fields |= DRAWN | ({"expected"} if report["kind"] == "audit" else set())
    return fields


def changed_replies(stack, then):
    open_jobs = {*then["open"].values(), *then["repeats"]}
    losing_its_lease = f"/v1/jobs/{then['open']['a running sweep']}/attempts"
    for path, reply in then["replies"].items():
        if path == "/v1/store":  # Its `status` has changed its meaning.
            now = {item["puzzle"]: item for item in reply_to(stack, path)["items"]}
            for item in reply["items"]:
                if item["puzzle"] not in then["plugins"]["installed"]:
                    yield from differences(now[item["puzzle"]], item, item["puzzle"], {"status"})
        elif path != losing_its_lease and not is_of_installed_plugin(path, then):
            is_open = any(job_id in path for job_id in open_jobs)
            yield from differences(reply_to(stack, path), reply, path, CLOCKS if is_open else set())


def is_of_installed_plugin(path, then):
    return any(path.startswith(f"/v1/puzzles/{name}/") for name in then["plugins"]["installed"])


def changed_installed_results(stack, then):
    """Their coverage is left out, which says `stale` until they have been solved again."""
    for path, reply in then["replies"].items():
        if is_of_installed_plugin(path, then) and "/coverage" not in path:
            yield from differences(reply_to(stack, path), reply, path, REPLAYED)


def assert_tokens_and_keys_hold(stack, then):
    for name, token in then["tokens"].items():
        me = stack.http.get("/v1/me", headers={"Authorization": f"Bearer {token}"}).json()
        assert me.get("name") == (None if name == "former" else name), me
    for job_id, request in then["repeats"].items():
        reply = stack.http.post(**request)
        assert reply.json().get("id") == job_id, (request, reply.text)


def assert_pending_webhooks_arrive(receiver, then):
    def delivered():
        return {h["webhook-id"]: json.loads(body) for _, h, body in list(receiver.requests)}

    eventually(lambda: delivered().keys() >= {webhook["id"] for webhook in then["webhooks"]})
    for webhook in then["webhooks"]:
        if webhook["job"] not in then["open"].values():
            job = then["replies"][f"/v1/jobs/{webhook['job']}"]
            if job["state"] == "failed" and "needs_attention" in job:
                job = job | {"needs_attention": True}  # It was sent before anyone dismissed it.
            assert_none(differences(delivered()[webhook["id"]]["data"], job, webhook["id"]))
