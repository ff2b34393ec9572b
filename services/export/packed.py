"""Rows on their way from a server to the `export` command, with the answers packed as stored.

That is a few hundredths of the text. The form is private: a server that does not know this media
type sends JSON Lines, so a change to the form needs only a new name.
"""

import base64
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import orjson

from db.results import block_format
from db.results.block_format import Contents
from db.results.rows import ANSWER, Rows
from gridproof.engine.batch import Batch

MEDIA_TYPE = "application/x-gridproof-rows-1"


def packed_lines(rows: Rows) -> Iterator[bytes]:
    answers = (
        rows.answers and base64.b64encode(block_format.encode(Contents(rows.answers))).decode()
    )
    piece = {"count": rows.count, "columns": rows.columns, "answers": answers}
    yield orjson.dumps(piece, option=orjson.OPT_APPEND_NEWLINE)


def from_packed(line: bytes) -> Rows:
    piece = orjson.loads(line)
    answers = piece["answers"] and block_format.decode(base64.b64decode(piece["answers"])).batch
    return _rows(piece["count"], piece["columns"], answers)


def from_json(lines: list[bytes]) -> Rows:
    records = [orjson.loads(line) for line in lines]
    columns = {name: [record[name] for record in records] for name in records[0]}
    if ANSWER not in columns:
        return _rows(len(lines), columns, None)
    return _rows(len(lines), columns | {ANSWER: []}, Batch.of(columns[ANSWER], 1))


def _rows(count: int, columns: dict[str, list[Any]], answers: Batch | None) -> Rows:
    if "verified_at" in columns:
        columns["verified_at"] = [datetime.fromisoformat(text) for text in columns["verified_at"]]
    return Rows(count, columns, answers)
