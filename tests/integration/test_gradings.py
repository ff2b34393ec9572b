"""Grade jobs: their options, their rejected rows, and resuming them."""

import codecs
import io
import json

import pytest
from sqlalchemy import select

from db import schema
from db.queue import files, jobs, shards
from gridproof.grading import grader
from tests.support.problems import assert_problem
from tests.support.stack import Stack
from tests.unit.test_grading import COINS
from tests.unit.test_grading_workbooks import CLASS, HEADER, saved, xlsx_book
from workers.kinds.grade import journal
from workers.queue import running
from workers.queue.status import report_of
from workers.queue.submission import Submitter

GRADINGS = f"/v1/puzzles/{COINS.id}/gradings"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("gradings")) as stack:
        stack.start_up()
        yield stack


def test_the_options_reach_the_reader_and_the_report(service):
    content = "番,R,C,answer\n甲1,1,1,0\n臭1,1,2,0 1\n".encode("shift_jis")
    options = {"name_columns": ["番"], "encoding": "Shift-JIS", "filename": "week 3.csv"}
    job = service.client.grade(COINS.id, io.BytesIO(content), R=1, C=(1, 2), **options)
    report = service.finish(job)
    assert (report.verdict, report.name_columns) == ("incomplete", ["番"])
    assert (report.filename, report.encoding, report.range_required) == (
        "week 3.csv",
        "shift_jis",
        True,
    )

    plain = b"".join(service.client.results(job.id))
    assert plain.startswith("line,name,R,C,result,code,step,duplicate_of,message\n2,甲1,".encode())
    assert b"".join(service.client.results(job.id, excel=True)) == codecs.BOM_UTF8 + plain


@pytest.mark.parametrize("encoding", ["klingon", "zlib", "punycode"])
def test_an_unknown_encoding_is_refused_at_once(service, encoding):
    response = service.http.post(GRADINGS, params={"encoding": encoding}, content=b"x")
    assert_problem(response, 422, "invalid_input", field="encoding", hint="Unknown encoding")


def test_every_rejected_row_can_be_opened(service):
    long = list(range(30_000, 0, -1))
    rows = [{"name": "Zoë", "R": 1, "C": 2, "answer": [n % 2, 1]} for n in range(90)]
    rows += [{"R": 1, "C": 30_000, "answer": long}] * 15 + [{"R": 1, "C": 1, "answer": "\ud800"}]
    job = service.client.grade(COINS.id, io.BytesIO(json.dumps(rows).encode()))
    assert service.finish(job).range_required is False

    def page(**query):
        return service.http.get(f"/v1/jobs/{job.id}/rejections", params=query).json()

    items, cursor = [], "0"
    while cursor:
        reply = page(cursor=cursor, limit=40)
        items, cursor = items + reply["items"], reply["next_cursor"]
    assert [item["number"] for item in items] == list(range(reply["total"])) == list(range(61))
    assert [items[44][key] for key in ("name", "text", "answer")] == ["Zoë", "[1, 1]", [1, 1]]
    assert (items[59]["answer"], items[60]["code"]) == (None, "malformed")
    assert page(cursor="59", limit=1)["items"][0]["answer"] == long
    assert page(cursor="61") == {"items": [], "next_cursor": None, "total": 61}


def test_a_grading_of_the_first_release_offers_the_failures_of_its_report(service):
    job = service.client.grade(COINS.id, io.BytesIO(b"R,C,answer\n1,3,0 2 1\n1,2,1 0\n"))
    service.finish(job)
    service.sql(f"DELETE FROM chunks WHERE job_id = '{job.id}' AND file = 'rejections'")
    service.sql(
        "UPDATE jobs SET findings = json_remove(findings, '$.details.solved') "
        f"WHERE id = '{job.id}'"
    )
    items = service.http.get(f"/v1/jobs/{job.id}/rejections").json()["items"]
    assert [(item["line"], item["answer"]) for item in items] == [(2, [0, 2, 1]), (3, [1, 0])]


def test_the_command_names_the_option_that_settles_a_doubt(service, tmp_path):
    path = tmp_path / "class.xlsx"
    path.write_bytes(saved(xlsx_book(A=CLASS, B=[["Week 4"], HEADER, ["Li", 1, 1, 0]])))
    assert "`--sheet`" in service.run("grade", COINS.id, path, expect=2).stderr
    lines = service.run("grade", COINS.id, path, "--sheet", "B").stdout.splitlines()
    assert lines[2:6] == [
        "  Li: 1 accepted, 0 rejected, 0 duplicate, missing not checked; 1 distinct solved",
        "  Skipped line 1 (title): Week 4,,,",
        "  Students are named by: name",
        "  File: class.xlsx, sheet B",
    ]


def test_too_many_names_are_the_users_to_mend(service):
    content = "name,R,C,answer\n" + "".join(f"{n},1,1,0\n" for n in range(10_001))
    assert "10,000 different" in service.run("grade", COINS.id, "-", input=content, expect=2).stderr


def test_a_grading_resumes_where_its_last_attempt_stopped(database, settings, monkeypatch):
    content = "name,R,C,answer\n" + "".join(f"s{n % 3},1,2,{n % 2} 1\n" for n in range(30))
    judged, stops, check = [], [21, 10], grader.check_answer

    def check_until_stopped(*arguments):
        if stops and len(judged) == stops[-1]:
            raise InterruptedError(stops.pop())
        judged.append(arguments)
        return check(*arguments)

    def graded():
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

    monkeypatch.setattr(journal, "SAVE_SECONDS", 0)
    monkeypatch.setattr(grader, "check_answer", check_until_stopped)
    interrupted = graded()
    assert (stops, len(judged)) == ([], 30)
    assert interrupted == graded()
    assert interrupted[0]["rejected"] == interrupted[1][1].count(b"\n") == 15
    with database.read() as connection:
        kept = set(connection.scalars(select(schema.chunks.c.file)))
    assert kept <= {"upload", "results", "rejections"}
