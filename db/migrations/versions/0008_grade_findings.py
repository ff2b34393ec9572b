"""Give gradings typed findings, and those of 1.0.0 the rejected rows that later ones keep."""

import csv
import io
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import sqlalchemy as sa
import zstandard
from alembic import op

revision = "0008"
down_revision = "0007"

_jobs = sa.table(
    "jobs",
    *map(sa.column, ("id", "kind")),
    sa.column("request", sa.JSON),
    sa.column("findings", sa.JSON(none_as_null=True)),
)
_chunks = sa.table(
    "chunks", *map(sa.column, ("job_id", "file", "number")), sa.column("data", sa.LargeBinary)
)
_COUNTS = ("accepted", "rejected", "unproven", "duplicates", "missing", "solved")
#: Python's names for encodings, where the Encoding Standard does not know them.
_LABELS = {
    "cp932": "shift_jis",
    "cp949": "euc-kr",
    "cp950": "big5",
    "cp874": "windows-874",
    "euc_jp": "euc-jp",
    "euc_kr": "euc-kr",
    "iso2022_jp": "iso-2022-jp",
    "mac-roman": "macintosh",
    "mac-cyrillic": "x-mac-cyrillic",
    "utf-8-sig": "utf-8",
    "utf-16-le": "utf-16le",
    "utf-16-be": "utf-16be",
}


def upgrade() -> None:
    connection = op.get_bind()
    for job_id in connection.scalars(sa.select(_jobs.c.id).filter_by(kind="grade")).all():
        job = connection.execute(sa.select(_jobs).filter_by(id=job_id)).one()
        change = sa.update(_jobs).filter_by(id=job_id)
        if job.findings:
            if "solved" not in job.findings["details"]:
                _complete_from_grades(connection, job)
            connection.execute(change.values(findings=_typed(job.findings)))
        elif label := _LABELS.get(job.request.get("encoding")):
            connection.execute(change.values(request=job.request | {"encoding": label}))


def _typed(old: dict[str, Any]) -> dict[str, Any]:
    details, smallest = old["details"], old["smallest"]
    counts = {name: old.get(name, 0) for name in ("expected", "accepted", "rejected", "unproven")}
    missing = counts["expected"] - counts["accepted"] - counts["rejected"] - counts["unproven"]
    # A file that names nobody is now one student without a name.
    totals = counts | details | {"missing": missing}
    students = details["students"] or [{"name": ""} | {name: totals[name] for name in _COUNTS}]
    lists = ("duplicate_rows", "missing_rows", "skipped_rows")
    facts = ("skipped", "name_columns", "encoding", "sheet")
    return {
        **counts,
        **{name: _ranked(details.get(name, [])) for name in lists},
        **{name: details[name] for name in facts if name in details},
        "reasons": old["reasons"],
        "failures": _ranked(smallest.get("failures", [])),
        "refuted": _ranked([entry["params"] for entry in smallest.get("refuted", [])]),
        "students": {student["name"]: {"unproven": 0} | student for student in students},
        "worker_milliseconds": old["totals"].get("milliseconds", 0),
    }


def _ranked(entries: list[Any]) -> dict[str, Any]:
    """Nothing is merged into a finished grading, so the ranks only have to keep the order."""
    return {"ranked": [[[place], entry] for place, entry in enumerate(entries)]}


def _complete_from_grades(connection: sa.Connection, job: Any) -> None:
    """1.0.0 kept no rejected rows and counted no solved instances, but its CSV shows both."""
    details = job.findings["details"]
    names = {student["name"].replace("'", ""): student["name"] for student in details["students"]}
    names |= {name: name for name in names.values()}
    answers = {row["line"]: row["answer"] for row in job.findings["smallest"]["failures"]}
    solved: dict[str, set[str]] = defaultdict(set)

    def rejected_rows() -> Iterator[bytes]:
        for row in _grades(connection, job.id):
            # The CSV has an apostrophe before anything that looks like a formula.
            name = names.get(row["name"]) or names.get(row["name"].replace("'", ""), "")
            params = {key: int(row[key]) for key in list(row)[2:-5] if row[key]} or None
            if row["result"] == "accepted":
                solved[name].add(str(params))
            elif row["result"] == "rejected":
                line, step = int(row["line"]), int(row["step"]) if row["step"] else None
                answer = answers.get(line)
                if answer is not None and job.request.get("counted"):
                    answer = [len(answer), *answer]
                text = None if answer is None else json.dumps(answer)
                whose = {"line": line, "name": name or None, "params": params}
                why = {"code": row["code"], "step": step, "message": row["message"], "text": text}
                yield json.dumps(whose | why).encode() + b"\n"

    lines, number = rejected_rows(), 0
    while piece := list(islice(lines, 1000)):
        row = {"job_id": job.id, "file": "rejections", "number": number}
        connection.execute(
            sa.insert(_chunks).values(**row, data=zstandard.compress(b"".join(piece)))
        )
        number += len(piece)
    for student in details["students"]:
        student["solved"] = len(solved[student["name"]])
    details["solved"] = sum(map(len, solved.values()))


def _grades(connection: sa.Connection, job_id: str) -> Iterator[dict[str, str]]:
    pieces = sa.select(_chunks.c.data).filter_by(job_id=job_id, file="results")
    with tempfile.TemporaryFile() as file:
        file.writelines(map(zstandard.decompress, connection.scalars(pieces.order_by("number"))))
        file.seek(0)
        with io.TextIOWrapper(file, "utf-8", newline="") as text:
            yield from csv.DictReader(text)
