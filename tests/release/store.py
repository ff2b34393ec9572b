"""`python -m tests.release.store` saves a busy store of today's release, on both databases.

The store is killed in mid-work, with every kind of job finished, stopped and open. Beside it go the
replies that the release gave, and what it made of the open work when it was started again. Later
releases must do the same. The files of earlier releases are never written again.

Everything goes through the API, so that a record does not depend on the code that made it. To try
it out, name another folder as its argument.
"""

import base64
import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg

import gridproof
from tests.release import samples
from tests.support import faults
from tests.support.programs import need
from tests.support.receiver import Receiver, status
from tests.support.servers import SQL_ASCII, Postgres
from tests.support.stack import Stack
from tests.support.waiting import eventually

BUSY_STORES = Path(__file__).with_name("busy_stores")

#: A shard for each size, and a pause before each, so that a job can be stopped half done.
SLOW_SHARDS = """
import time
from workers.kinds.sweep import planning
from workers.runtime import execution
planning._SHARD_COST, attempt = 1, execution.attempt
execution.attempt = lambda *arguments: time.sleep(0.2) or attempt(*arguments)
"""


def configure(stack, plugins, receiver):
    """The same for the release that writes a store and for the one that opens it."""
    folder = stack.folder / "plugins"
    folder.mkdir()
    for name, text in plugins["installed"].items():
        stack.install_plugin(name, text)
    for name, text in plugins["files"].items():
        (folder / f"{name}.py").write_text(text)
    stack.settings |= {
        "token": "root",
        "puzzle_path": str(folder),
        "webhook_url": receiver.url,
        "webhook_secret": "whsec_" + base64.b64encode(bytes(32)).decode(),
    }


def send(stack, request):
    """Make a job, and return its id."""
    reply = stack.http.post(**request)
    assert reply.status_code == 202, (request, reply.text)
    return reply.json()["id"]


def reply_to(stack, path):
    reply = stack.http.get(path)
    is_json = reply.headers["content-type"] in ("application/json", "application/problem+json")
    return reply.json() if is_json else reply.text


def job_paths(stack, job_id):
    job = reply_to(stack, f"/v1/jobs/{job_id}")
    parts = ["", "/report", "/attempts"]
    if job["state"] == "succeeded" and job["kind"] == "grade":
        parts += ["/results", "/rejections", "/marks"]
    if job["state"] == "failed" and job["kind"] == "grade":
        parts += ["/refusal"]
    if job["kind"] == "judge":
        parts += ["/source"]
    return [f"/v1/jobs/{job_id}{part}" for part in parts]


def wait(stack, job_id):
    path = f"/v1/jobs/{job_id}"
    eventually(lambda: reply_to(stack, path)["state"] not in ("queued", "running"))
    return job_id


def carry_on(stack, record):
    """The reports from finishing what is open or stopped, mending the damage and auditing."""
    stack.http.post("/v1/queue/resume").raise_for_status()
    for job_id in record["open"].values():
        wait(stack, job_id)
    for job_id in record["stopped"].values():
        assert stack.http.post(f"/v1/jobs/{job_id}/retry").is_success
    done = {name: wait(stack, id_) for name, id_ in (record["open"] | record["stopped"]).items()}
    for name, request in record["follow-ups"].items():
        done[name] = wait(stack, send(stack, request))
    return {name: reply_to(stack, f"/v1/jobs/{job_id}/report") for name, job_id in done.items()}


def stop_half_done(stack, request):
    path = f"/v1/jobs/{send(stack, request)}"
    eventually(lambda: reply_to(stack, path)["done"] >= 3, every=0.02)
    job = stack.http.post(f"{path}/cancel").json()
    assert (job["state"], job["done"] < job["total"]) == ("cancelled", True), job
    return job["id"]


def make_tokens(stack):
    tokens = {}
    for name, role in {"nightly": "judge", "wall": "read", "former": "admin"}.items():
        tokens[name] = stack.http.post("/v1/tokens", json={"name": name, "role": role}).json()
    stack.http.delete("/v1/tokens/former").raise_for_status()
    return {name: made["token"] for name, made in tokens.items()}


def fill(stack):
    up = stack.start_up(1, "--judge")
    record = {"plugins": samples.PLUGINS, "follow-ups": samples.FOLLOW_UPS}
    record["tokens"] = make_tokens(stack)
    for request in samples.FINISHED:
        wait(stack, send(stack, request))
    (stack.home / "other").touch()
    changed = wait(stack, send(stack, samples.CHANGING))
    (stack.home / "other").unlink()
    assert reply_to(stack, f"/v1/jobs/{changed}/report")["differences"]
    refused = wait(stack, send(stack, samples.DISMISSED))
    stack.http.post(f"/v1/jobs/{refused}/dismiss").raise_for_status()
    for path in samples.SINGLE_ANSWERS:
        reply = stack.http.post(path)
        assert reply.status_code == 200, (path, reply.text)
    stack.sql("UPDATE blocks SET checksum = digest WHERE puzzle = 'click-on-all' AND solved = 0")
    wait(stack, send(stack, samples.audit("click-on-all")))

    record["stopped"] = {name: stop_half_done(stack, r) for name, r in samples.STOPPED.items()}
    record["open"] = {name: stop_half_done(stack, r) for name, r in samples.HALF_DONE.items()}
    (stack.home / "hang").touch()
    record["open"]["a running sweep"] = send(stack, samples.HANGING)
    eventually((stack.home / "hanging").exists)
    up.kill()
    (stack.home / "hang").unlink()

    stack.settings["lease_seconds"] = 600  # so that this API leaves the running shard as it is
    api = stack.start_api()
    for name in samples.HALF_DONE:
        stack.http.post(f"/v1/jobs/{record['open'][name]}/retry").raise_for_status()
    record["open"] |= {name: send(stack, request) for name, request in samples.QUEUED.items()}
    for name, request in samples.UNPLANNED.items():
        record["open"][name] = job_id = send(stack, request)
        assert reply_to(stack, f"/v1/jobs/{job_id}")["total"] == 0, name
    record["repeats"] = {}
    for key, token in {"root-41": "root", "nightly-41": record["tokens"].get("nightly")}.items():
        headers = {"Idempotency-Key": key, "Authorization": f"Bearer {token}"}
        for request in samples.REPEATED:
            keyed = request | {"headers": headers | {"Idempotency-Key": key + request["url"]}}
            record["repeats"][send(stack, keyed)] = keyed
    record["paused"] = stack.http.post("/v1/queue/pause").json()["paused"]

    listed = reply_to(stack, "/v1/jobs?kind=any&limit=200")["items"]
    paths = [*samples.READINGS, *(path for job in listed for path in job_paths(stack, job["id"]))]
    record["replies"] = {path: reply_to(stack, path) for path in paths}
    record["webhooks"] = reply_to(stack, "/v1/webhooks?limit=200")["items"]
    api.terminate()
    del stack.settings["lease_seconds"]
    return record


def dump(stack):
    if url := stack.settings.get("database_url"):
        sql = subprocess.check_output([need("pg_dump"), "--inserts", "--no-owner", url])
        return b"".join(line for line in sql.splitlines(True) if not line.startswith(b"\\"))
    subprocess.run([need("sqlite3"), stack.home / "gridproof.db", "VACUUM"], check=True)
    return (stack.home / "gridproof.db").read_bytes()


def restore(saved, stack, request, options=SQL_ASCII):
    """SQL_ASCII is the default, because it refuses statements that UTF8 takes."""
    data = gzip.decompress(saved.read_bytes())
    if saved.stem == "sqlite":
        stack.home.mkdir()
        (stack.home / "gridproof.db").write_bytes(data)
    else:
        url = request.getfixturevalue("postgres").new_database(options)
        stack.settings["database_url"] = url
        with psycopg.connect(url, client_encoding="utf8") as connection:
            connection.execute(data)


def save(name, folder, **settings):
    with (
        tempfile.TemporaryDirectory() as place,
        Stack(place, **settings) as stack,
        Receiver() as receiver,
    ):
        receiver.reply = status(503)  # so that the webhooks stay pending
        configure(stack, samples.PLUGINS, receiver)
        stack.patch(SLOW_SHARDS + faults.ONE_WRONG_ANSWER)
        record = fill(stack)
        data = dump(stack)
        stack.patch("")
        stack.start_up(1, "--judge")
        record["reports"] = carry_on(stack, record)
    folder.mkdir(parents=True, exist_ok=True)
    for ending, content in {"gz": data, "json.gz": json.dumps(record, indent=1).encode()}.items():
        with (folder / f"{name}.{ending}").open("xb") as file:
            file.write(gzip.compress(content))


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else BUSY_STORES / gridproof.__version__
    save("sqlite", folder)
    with Postgres() as postgres:
        save("postgresql", folder, database_url=postgres.new_database())
