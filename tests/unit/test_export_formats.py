"""Every format against the plain way: one lookup, or one `json.dumps`, for each row."""

import csv
import io
import json
import random
import re
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet as arrow_parquet

from gridproof.engine.batch import Batch, narrowest
from services.api.streaming import encoding_for
from services.export import parquet, text
from services.export.rows import Incomplete, answers_at
from tests.support.stack import ROOT

FORMULAS = ["+1 +2", "-4 -2", "+--+\n|..|", "-SUM(A1)", "@1", " \t=1", "'-5", "-5\n", "＝1"]  # noqa: RUF001
PLAIN = ["LRL", "01", "NA", "", "'tis", "1-2", "-2.5", str(-(10**30))]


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


def as_parquet(columns, *pieces):
    """It must be the same from a server's JSON Lines."""
    lines = (piece for rows in pieces for piece in text.lines(rows, "jsonl"))
    table, through_server = (
        arrow_parquet.read_table(io.BytesIO(b"".join(parquet.encode(columns, given))))
        for given in (pieces, lines)
    )
    assert through_server == table
    return table.to_pylist()


def as_csv(rows):
    lines = b"".join([text.header(rows, "csv"), *text.lines(rows, "csv")])
    return list(csv.DictReader(io.StringIO(lines.decode())))


@given(batches())
def test_answers_come_out_as_they_are(batch):
    count = len(batch)
    rows = {"answer": answers_at(batch, np.arange(count)), "N": list(range(count))}
    plain = [{"answer": batch.answer(n).tolist(), "N": n} for n in range(count)]
    lines = [json.dumps(row, separators=(",", ":")).encode() + b"\n" for row in plain]

    assert b"".join(text.lines(rows, "jsonl")) == b"".join(lines)
    assert [json.loads(row["answer"]) for row in as_csv(rows)] == [row["answer"] for row in plain]
    assert as_parquet({"answer": "list", "N": "integer"}, rows, rows) == plain * 2


def test_a_plugins_text_stays_text():
    said, proof = '=1+1, "100%b"\né', {"why": 'a,"b"', "n": 10**30}
    rows = {"explanation": [said, None], "certificate": [proof, None]}
    assert json.loads(next(text.lines(rows, "jsonl")).split(b"\n")[0])["explanation"] == said
    first, second = as_csv(rows)
    assert (first["explanation"], json.loads(first["certificate"])) == (f"'{said}", proof)
    assert second == {"explanation": "", "certificate": ""}
    first, second = as_parquet({"explanation": "text", "certificate": "json"}, rows)
    assert (first["explanation"], json.loads(first["certificate"])) == (said, proof)
    assert as_parquet({"certificate": "json"}, {"certificate": [None]}) == [{"certificate": None}]
    assert len(as_csv({"solutions": [None, 3]})) == 2


@pytest.mark.parametrize("names", list(permutations(["answer", "certificate", "explanation"])))
def test_an_answer_is_told_from_what_looks_like_one(names):
    types = {"answer": "list", "certificate": "json", "explanation": "text"}
    values = {"certificate": [{"answer": [7]}], "explanation": ['"answer":[8]']}
    values["answer"] = [np.array([1, 2])]
    rows = {name: values[name] for name in names}
    (row,) = as_parquet({name: types[name] for name in names}, rows)
    assert row == {"answer": [1, 2], "certificate": '{"answer":[7]}', "explanation": '"answer":[8]'}


def test_parquet_that_is_cut_short_does_not_look_whole(monkeypatch):
    def pieces():
        yield {"N": [1]}
        raise Incomplete

    monkeypatch.setattr(parquet, "_GROUP_BYTES", 1)
    file = io.BytesIO()
    with pytest.raises(Incomplete):
        file.writelines(parquet.encode({"N": "integer"}, pieces()))
    assert file.getvalue().count(b"PAR1") == 1  # A whole file also ends with it.


def test_csv_alters_only_text_that_could_be_a_formula():
    written = [row["answer"] for row in as_csv({"answer": [*FORMULAS, *PLAIN, "a;=1"]})]
    assert written == [*(f"'{formula}" for formula in FORMULAS), *PLAIN, "a;'=1"]


@pytest.mark.parametrize("answers", [["01", "10", "1e3"], [*FORMULAS, *PLAIN, "a;=1"]])
def test_pandas_reads_text_unchanged_as_the_manual_says(answers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, columns = {"answer": answers}, {"answer": "text"}
    for ending in ("csv", "jsonl"):
        pieces = [text.header(columns, ending), *text.lines(rows, ending)]
        (tmp_path / f"words.{ending}").write_bytes(b"".join(pieces))
    (tmp_path / "words.parquet").write_bytes(b"".join(parquet.encode(columns, [rows])))

    (example,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs/query.md").read_text(), re.DOTALL)
    exec(example, frames := {})
    for name in ("from_parquet", "from_json", "from_csv"):
        assert list(frames[name]["answer"]) == answers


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
