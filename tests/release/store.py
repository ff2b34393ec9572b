"""`python -m tests.release.store` writes a small store with today's release, on both databases.

Files of earlier releases are never written again: later releases must open them as they are.
"""

import gzip
import hashlib
import io
import json
import subprocess
import tempfile
from pathlib import Path

from sqlalchemy import select

import gridproof
from db import schema, tokens
from db.results import block_format, blocks
from tests.support import faults
from tests.support.programs import need
from tests.support.servers import Postgres
from tests.support.stack import Stack

STORES = Path(__file__).with_name("stores")
GRADED = b"name,R,C,answer\na,1,3,0 1 2\nb,1,3,0 2 1\n"
JUDGED = b"class ClickOnAll:\n    def click(self, R, C):\n        return []\n"


def contents(stack):
    """Everything in a store, in a form that does not depend on today's solvers."""
    jobs = {}
    for job in stack.client.jobs(kind="any"):
        replies = {"job": stack.http.get(f"/v1/jobs/{job.id}").json()}
        for part in ("report", "attempts"):
            replies[part] = stack.http.get(f"/v1/jobs/{job.id}/{part}").json()
        if job.kind == "grade":
            replies["results"] = b"".join(stack.client.results(job.id)).decode()
        if job.kind == "judge":
            replies["source"] = stack.http.get(f"/v1/jobs/{job.id}/source").text
        jobs[job.id] = replies if job.finished else {}

    stored = {}
    with stack.database.read() as connection:
        for key in connection.execute(select(*schema.blocks.primary_key)).all():
            block = blocks.get(connection, tuple(key))
            decoded = block_format.decode(block.payload)
            answers = [decoded.batch.answer(i).tolist() for i in range(len(decoded.batch))]
            stored[" ".join(map(str, key))] = {
                "intact": block.is_intact() and decoded.digest() == block.digest,
                "answers": hashlib.sha256(json.dumps(answers).encode()).hexdigest(),
                "certificates": [claim.certificate for claim in decoded.batch.claims.values()],
                "solutions": decoded.solutions,
                "withheld": [verdict.code for verdict in decoded.withheld.values()],
            }
        named = {row.name: [row.role, row.digest.hex()] for row in tokens.listed(connection)}
    return {"jobs": jobs, "blocks": stored, "tokens": named}


def fill(stack):
    stack.patch(faults.ONE_WRONG_ANSWER)
    up, client = stack.start_up(1, "--judge"), stack.client
    for puzzle in ("collect-all-coins", "click-on-all", "lilypads"):
        stack.finish(client.submit(puzzle, R=(1, 3), C=(2, 4)))
    stack.finish(client.submit("lilypads", R=6, C=7, labels={"build": "41"}))
    client.answer("collect-all-coins", R=17, C=17)  # numbers wider than a byte
    client.answer("lilypads", R=1000, C=600, r0=999, c0=5)  # one block among a size's many
    stack.finish(client.audit("click-on-all"))
    stack.finish(client.grade("collect-all-coins", io.BytesIO(GRADED)))
    stack.finish(client.judge("click-on-all", io.BytesIO(JUDGED), filename="gives_up.py", R=1))
    with stack.database.write() as connection:
        tokens.create(connection, "nightly", "submit")
    up.terminate()

    api = stack.start_api()
    client.cancel(client.submit("click-on-all", R=9).id)
    client.submit("lilypads", R=8, C=(1, 9))  # left open
    found = contents(stack)
    api.terminate()
    return found


def save(name, data, found):
    folder = STORES / gridproof.__version__
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{name}.gz").open("xb") as file:
        file.write(gzip.compress(data))
    (folder / f"{name}.json").write_text(json.dumps(found, sort_keys=True) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        with Stack(Path(folder, "sqlite")) as stack:
            found = fill(stack)
            with stack.database.read() as connection:
                connection.exec_driver_sql("VACUUM")
            save("sqlite", (stack.home / "gridproof.db").read_bytes(), found)
        url = postgres.new_database()
        with Stack(Path(folder, "postgresql"), database_url=url) as stack:
            found = fill(stack)
            dump = subprocess.check_output([need("pg_dump"), "--inserts", "--no-owner", url])
            sql = [line for line in dump.splitlines(True) if not line.startswith(b"\\")]
            save("postgresql", b"".join(sql), found)
