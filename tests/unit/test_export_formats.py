"""Every format against the plain way: one lookup, or one `json.dumps`, for each row."""

import csv
import io
import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet as arrow_parquet

from db.results.rows import Rows
from gridproof.engine.batch import Batch, narrowest
from services.api.streaming import encoding_for
from services.export import packed, parquet, text


@st.composite
def batches(draw):
    """Shared strands of one length, as the built-in solvers make them, or ragged answers."""
    low, high = draw(st.sampled_from([(0, 9), (0, 255), (90, 9999), (0, 10_000), (-(2**63), 5)]))
    width, count, moves = draw(st.integers(1, 3)), draw(st.integers(1, 9)), draw(st.integers(0, 4))
    rng = random.Random(draw(st.integers(0, 999)))

    def numbers(n):
        return [rng.choice([low, high, rng.randint(low, high)]) for _ in range(n)]

    if draw(st.booleans()):
        return Batch.of([numbers(width * rng.randint(0, moves)) for _ in range(count)], width)
    strands = np.array([numbers(moves) for _ in range(3)], narrowest(low, high))
    return Batch.sharing(strands, [rng.choices(range(3), k=count) for _ in range(width)])


def as_parquet(*pieces):
    parquet.write(pieces, file := io.BytesIO())
    return arrow_parquet.read_table(file)


def as_csv(rows):
    lines = b"".join([text.csv_header(rows), *text.csv_lines(rows)])
    return list(csv.DictReader(io.StringIO(lines.decode())))


@given(batches())
def test_answers_come_out_as_they_are(batch):
    count = len(batch)
    rows = Rows(count, {"answer": [], "N": list(range(count))}, batch)
    plain = [{"answer": batch.answer(n).tolist(), "N": n} for n in range(count)]
    lines = [json.dumps(row, separators=(",", ":")).encode() + b"\n" for row in plain]

    for way in (rows, packed.from_packed(*packed.packed_lines(rows)), packed.from_json(lines)):
        assert b"".join(text.json_lines(way)) == b"".join(lines)
    assert [json.loads(row["answer"]) for row in as_csv(rows)] == [row["answer"] for row in plain]
    assert as_parquet(rows, rows).to_pylist() == plain * 2


def test_a_plugins_text_stays_text():
    said, proof = '=1+1, "100%b"\né', {"why": 'a,"b"'}
    rows = Rows(2, {"explanation": [said, None], "certificate": [proof, None]}, None)
    assert json.loads(next(text.json_lines(rows)).split(b"\n")[0])["explanation"] == said
    first, second = as_csv(rows)
    assert (first["explanation"], json.loads(first["certificate"])) == (f"'{said}", proof)
    assert second == {"explanation": "", "certificate": ""}
    first, second = as_parquet(rows).to_pylist()
    assert (first["explanation"], json.loads(first["certificate"])) == (said, proof)
    assert len(as_csv(Rows(2, {"solutions": [None, 3]}, None))) == 2


@pytest.mark.parametrize(
    ("accepted", "chosen"),
    [
        ("", None),
        ("identity, br", None),
        ("gzip, deflate, zstd", "zstd"),
        ("GZIP;q=0.5, zstd; q=0.0", "gzip"),
        ("*", "gzip"),
        ("gzip;q=0, *", None),
    ],
)
def test_only_an_accepted_encoding_is_used(accepted, chosen):
    assert encoding_for(accepted) == chosen
