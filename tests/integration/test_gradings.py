"""Grade jobs: their options, what is kept of their rows, and resuming them."""

import codecs
import csv
import gzip
import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import zstandard
from sqlalchemy import select

from db import schema
from db.queue import files, jobs, shards
from gridproof.grading import grader, preview
from tests.support.api import Api
from tests.support.plugins import TERMS, put_on_path
from tests.support.problems import assert_problem
from tests.support.stack import Stack
from tests.unit.test_grading import COINS
from tests.unit.test_grading_classes import CLASSES
from tests.unit.test_grading_workbooks import CLASS, HEADER, saved, xlsx_book
from workers.kinds import grade
from workers.queue import running
from workers.queue.status import report_of
from workers.queue.submission import Submitter

GRADINGS = f"/v1/puzzles/{COINS.id}/gradings"


def graded(api, content, puzzle=COINS.id, **query):
    """Run a grading, and return a function that gets one of its parts."""
    created = api.http.post(f"/v1/puzzles/{puzzle}/gradings", params=query, content=content)
    path = created.raise_for_status().headers["location"]
    api.work()
    return lambda part, **query: api.http.get(f"{path}/{part}".rstrip("/"), params=query)


def test_the_options_reach_the_reader_and_the_report(api):
    content = "番,R,C,answer\n甲1,1,1,0\n臭1,1,2,0 1\n".encode("shift_jis")
    options = {"name_columns": ["番"], "encoding": "Shift-JIS", "filename": "week 3.csv"}
    job = api.client.grade(COINS.id, io.BytesIO(content), R=1, C=(1, 2), **options)
    report = api.finish(job)
    assert (report.verdict, report.name_columns) == ("incomplete", ["番"])
    assert (report.filename, report.encoding) == ("week 3.csv", "shift_jis")
    assert (report.range_required, report.sampled) == (True, False)

    plain = b"".join(api.client.results(job.id))
    assert plain.startswith(b"line,name,R,C,result,code,step,duplicate_of,message,first_illegal,")
    assert "\n2,甲1,".encode() in plain
    assert b"".join(api.client.results(job.id, excel=True)) == codecs.BOM_UTF8 + plain


def test_a_bad_choice_is_refused_at_once(shared_api):
    for field, value, hint in [
        *(("encoding", name, "Unknown encoding") for name in ("klingon", "zlib", "punycode")),
        ("column", "N=Size", "only R, C, answer"),
        ("column", "Size", "answer=Response"),
        ("column", ["R=a", "R=b"], "one column for each role"),
    ]:
        response = shared_api.http.post(GRADINGS, params={field: value}, content=b"x")
        assert_problem(response, 422, "invalid_input", field=field, hint=hint)


def test_every_rejected_row_can_be_opened(shared_api):
    long = list(range(30_000, 0, -1))
    rows = [{"name": "Zoë", "R": 1, "C": 2, "answer": [n % 2, 1]} for n in range(90)]
    rows += [{"R": 1, "C": 30_000, "answer": long}] * 15 + [{"R": 1, "C": 1, "answer": "\ud800"}]
    get = graded(shared_api, json.dumps(rows), unnamed="apart")
    assert get("report").json()["range_required"] is False

    items, cursor = [], "0"
    while cursor:
        reply = get("rejections", cursor=cursor, limit=40).json()
        items, cursor = items + reply["items"], reply["next_cursor"]
    assert [item["number"] for item in items] == list(range(reply["total"])) == list(range(61))
    assert [items[44][key] for key in ("name", "text", "answer")] == ["Zoë", "[1, 1]", [1, 1]]
    assert (items[59]["answer"], items[60]["code"]) == (None, "malformed")
    assert get("rejections", cursor="59", limit=1).json()["items"][0]["answer"] == long
    assert get("rejections", cursor="61").json() == {"items": [], "next_cursor": None, "total": 61}


def test_a_teacher_finds_who_failed_and_that_students_rows(shared_api):
    rows = "".join(f"s{n},1,2,0 1\ns{n},1,1,0\n" for n in range(600))
    rows += "=Zoë,1,2,1 0\nBo,1,2,1 1\n=Zoë,1,2,0 0\n,1,2,x\n"
    get = graded(shared_api, "name,R,C,answer\n" + rows, R="1", C="1-2", unnamed="apart")
    students = get("report").json()["students"]
    assert len(students) == 603
    assert [each["name"] for each in students if each["verdict"] != "passed"] == ["", "=Zoë", "Bo"]

    first = get("rejections", name="=Zoë", limit=1).json()
    second = get("rejections", name="=Zoë", cursor=first["next_cursor"]).json()
    assert [row["number"] for row in first["items"] + second["items"]] == [0, 2]
    assert (second["total"], second["next_cursor"]) == (2, None)
    assert [row["text"] for row in get("rejections", name="").json()["items"]] == ["x"]
    own = csv.DictReader(io.StringIO(get("results", name="=Zoë").text))
    assert [row["result"] for row in own] == ["rejected", "rejected", "missing"]
    assert_problem(get("results", name="Zoe"), 422, "invalid_input", field="name")


@pytest.mark.parametrize(
    ("content", "field", "options"),
    [
        ((CLASSES / "surnames.csv").read_bytes(), "name_column", ["Nombre", "Primer apellido"]),
        ((CLASSES / "shift-jis.csv").read_bytes(), "encoding", ["windows-1252", "windows-1250"]),
        (saved(xlsx_book(A=CLASS, B=CLASS)), "sheet", ["A", "B"]),
        (b"R,C,moves\n1,1,0\n", "column", ["R", "C"]),
        (b"R,C,answer\n", None, []),
    ],
    ids=["columns", "encodings", "sheets", "roles", "nothing"],
)
def test_a_refusal_offers_what_can_be_chosen(shared_api, content, field, options):
    get = graded(shared_api, content)
    refusal = get("refusal").json()
    assert (refusal["field"], refusal["options"][:2]) == (field, options)
    assert "--" not in refusal["message"]
    assert get("").json()["error"].startswith(refusal["message"])
    previewed = shared_api.http.post(f"{GRADINGS}/preview", content=content)
    assert previewed.json()["refusal"] == refusal


def test_a_preview_shows_roles_rows_and_students_and_stores_nothing(api, monkeypatch):
    def previewed():
        content = json.dumps([{"Who": "ab"[n > 5], "R": 1, "C": 1, "x": [0]} for n in range(9)])
        query = {"column": "answer=x", "name_column": "who"}
        return api.http.post(f"{GRADINGS}/preview", params=query, content=content).json()

    shown = previewed()
    assert (shown["columns"], shown["name_columns"]) == (
        {"R": "R", "C": "C", "answer": "x"},
        ["Who"],
    )
    assert shown["rows"] == [{"line": 1, "cells": {"Who": "a", "R": "1", "C": "1", "x": "[0]"}}] * 5
    assert [(each["name"], each["rows"]) for each in shown["students"]] == [("a", 6), ("b", 3)]
    assert list(api.client.jobs()) == []

    monkeypatch.setattr(preview, "MAX_SECONDS", -1)
    assert [previewed()[key] for key in ("students", "refusal")] == [None, None]


def test_only_the_teacher_sees_a_refusal(tmp_path):
    with Api(tmp_path, token="the-admins-long-token") as api:
        path = graded(api, (CLASSES / "surnames.csv").read_bytes())("refusal").request.url
        assert api.http.get(path, headers=api.new_token("other", "submit")).status_code == 403


def test_a_plug_in_with_huge_numbers_text_answers_and_an_objective(tmp_path, monkeypatch):
    put_on_path(monkeypatch, tmp_path, TERMS)
    K = 10**25 + 2
    content = f"name,N,K,answer\nAnn,{-K},{K},{-K}\nBob,{-K},{K},-02 {2 - K}\nAnn,3,2,NO\n"
    with Api(tmp_path) as api:
        get = graded(api, content, "terms", where=[f"N={-K}", f"K={K}"])
        report = get("report").json()
        assert [student["verdict"] for student in report["students"]] == ["passed", "failed"]
        assert (report["asserted"], report["sampled"]) == (1, False)
        (row,) = get("rejections").json()["items"]
        assert (row["code"], row["params"]) == ("not_optimal", {"N": -K, "K": K})
        assert row["answer"] == report["failures"][0]["answer"] == f"-02 {2 - K}"

        empty = api.http.post("/v1/puzzles/terms/gradings?where=N=999&where=K=2", content=content)
        assert_problem(empty, 422, "invalid_input", field="where", hint="no instance")

        get = graded(api, content, "terms", where=f"N={-K}..0", sample=20)
        assert get("report").json()["sampled"] is get("").json()["sampled"] is True


def test_a_grading_of_the_first_release_gets_all_its_rejected_rows(tmp_path):
    """That release kept 20 failures and the CSV. Its saved grading is made larger here."""
    saved_store = Path(__file__).parents[1] / "release/stores/1.0.0/sqlite.gz"
    (tmp_path / "home").mkdir(mode=0o700)
    (path := tmp_path / "home/gridproof.db").write_bytes(gzip.decompress(saved_store.read_bytes()))
    with closing(sqlite3.connect(path)) as old, old:
        job_id, text = old.execute("SELECT id, findings FROM jobs WHERE kind = 'grade'").fetchone()
        findings = json.loads(text) | {"rejected": 1501}
        totals = {"accepted": 0, "rejected": 1500, "duplicates": 0, "missing": 0}
        findings["students"].append({"name": "=c", **totals})
        old.execute("UPDATE jobs SET findings = ? WHERE id = ?", (json.dumps(findings), job_id))
        more = "".join(f"{n},'=c,,,rejected,malformed,,,No.\n" for n in range(4, 1504)).encode()
        piece = job_id, zstandard.compress(more)
        old.execute("INSERT INTO chunks VALUES (?, 'results', 1, ?)", piece)

    with Api(tmp_path) as api:
        students = api.client.report(job_id).students
        assert [(s.name, s.solved, s.verdict) for s in students] == [
            ("=c", 0, "failed"),
            ("a", 1, "passed"),
            ("b", 0, "failed"),
        ]
        path = f"/v1/jobs/{job_id}/rejections"
        (listed,) = api.http.get(path, params={"name": "b"}).json()["items"]
        assert (listed["line"], listed["step"], listed["answer"]) == (3, 1, [0, 2, 1])
        last = api.http.get(path, params={"cursor": 1500}).json()
        assert [(row["line"], row["name"]) for row in last["items"]] == [(1503, "=c")]
        assert last["total"] == 1501


def test_the_command_names_the_option_that_settles_a_doubt(tmp_path):
    path = tmp_path / "class.xlsx"
    week = [["Week 4"], [*HEADER[:3], "x"], ["Li", 1, 1, 0]]
    path.write_bytes(saved(xlsx_book(A=CLASS, B=week)))
    with Stack(tmp_path / "stack") as stack:
        stack.start_up()
        assert "`--sheet`" in stack.run("grade", COINS.id, path, expect=2).stderr
        choices, marks = ("--sheet", "B", "--column", "answer=x"), tmp_path / "marks.csv"
        lines = stack.run("grade", COINS.id, path, *choices, "--marks", marks).stdout.splitlines()
        assert marks.read_text().splitlines()[1:] == ["Li,,passed,1,0,0,0,,1"]
        assert lines[2:7] == [
            "  Li: passed; 1 accepted, 0 rejected, 0 duplicate, missing not checked; "
            "1 distinct solved",
            "  No instance was required, so a pass only means that nothing given was wrong.",
            "  Skipped line 1 (title): Week 4,,,",
            "  Students are named by: name",
            "  File: class.xlsx, sheet B",
        ]
        options = (*choices, "--where", "R=1", "--where", "C=1-2", "--no-wait")
        (job_id,) = stack.run("grade", COINS.id, path, *options).stdout.splitlines()
        assert stack.finish(job_id).missing == 1


def test_a_grading_resumes_where_its_last_attempt_stopped(database, settings, monkeypatch):
    content = "name,R,C,answer\n" + "".join(f"s{n % 3},1,2,{n % 2} 1\n" for n in range(30))
    judged, stops, check = [], [21, 10], grader.check_answer

    def check_until_stopped(*arguments):
        if arguments[0] is COINS:  # A few rejected rows are also tried on the other puzzles.
            if stops and len(judged) == stops[-1]:
                raise InterruptedError(stops.pop())
            judged.append(arguments)
        return check(*arguments)

    def outcome():
        upload = io.BytesIO(content.encode())
        job_id = Submitter(database, settings).submit("grade", COINS, {}, upload=upload)
        while True:
            with database.write() as connection:
                job = jobs.get(connection, job_id, findings=True)
                if job.state == "succeeded":
                    break
                shard_id = connection.scalar(select(schema.shards.c.id).filter_by(job_id=job_id))
                claim = shards.claim(connection, shard_id, "worker", 60)
            try:
                running.run(database, settings, claim, lambda: None)
            except InterruptedError:
                with database.write() as connection:
                    shards.hand_back(connection, claim, "shutdown", "The worker stopped.")
        stored = [b"".join(files.stream(database, job_id, n)) for n in ("results", "rejections")]
        return report_of(job).model_dump(exclude={"job", "timings"}), stored

    monkeypatch.setattr(grade, "SAVE_SECONDS", 0)
    monkeypatch.setattr(grader, "check_answer", check_until_stopped)
    interrupted = outcome()
    assert (stops, len(judged)) == ([], 30)
    assert interrupted == outcome()
    assert interrupted[0]["rejected"] == interrupted[1][1].count(b"\n") == 15
    with database.read() as connection:
        kept = set(connection.scalars(select(schema.chunks.c.file)))
    assert kept <= {"upload", "results", "rejections"}
