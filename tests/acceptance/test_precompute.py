"""The main job, end to end."""

import contextlib
import json
import signal
import subprocess
from itertools import product

import psutil

from tests.support.faults import Gate
from tests.support.stack import GRIDPROOF
from tests.support.store import sizes_sql
from tests.support.waiting import eventually

PART = ("lilypads", "--rows", "5-20", "--cols", "5-20")
FIELDS = ("verdict", "expected", "impossible", "steps", "searched")


def processes_on(home):
    found = psutil.process_iter(["environ"])
    return [p for p in found if (p.info["environ"] or {}).get("GRIDPROOF_HOME") == str(home)]


@contextlib.contextmanager
def start(stack, *words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([GRIDPROOF, "precompute", *words], env=stack.env, **pipes) as command:
        try:
            yield command
        finally:
            command.kill()


def test_every_standard_instance(embedded):
    embedded.extra_env["CELERY_BROKER_URL"] = "redis://127.0.0.1:1"  # another project's
    reports = embedded.run_json("precompute")
    assert [tuple(report[field] for field in FIELDS) for report in reports] == [
        ("passed", 900, 225, 158_625, 50),
        ("passed", 900, 8, 216_190, 50),
        ("passed", 1_625_625, 0, 1_842_555_625, 486),
    ]
    assert [report["digest"][:8] for report in reports] == ["30b95f1e", "a7a61981", "2ab9cfe8"]
    assert (embedded.home / "gridproof.db").stat().st_size < 40_000_000
    assert processes_on(embedded.home) == []

    again = embedded.run("precompute").stdout
    assert again.count("Everything was reused") == 3
    assert "Try next" in again
    assert all(report["digest"] in again for report in reports)


def test_after_ctrl_c_the_next_run_goes_on(embedded):
    gate = Gate(embedded)
    with start(embedded, *PART) as command:
        gate.await_held(1)
        eventually(lambda: embedded.sql("SELECT done FROM jobs")[0].done)
        command.send_signal(signal.SIGINT)
        eventually(lambda: embedded.sql("SELECT state FROM jobs") == [("cancelled",)])
        gate.open()
        _, remarks = command.communicate()
    assert (command.returncode, "Traceback" in remarks) == (130, False)
    assert "Run the same command to go on" in remarks
    assert processes_on(embedded.home) == []

    ((done,),) = embedded.sql("SELECT done FROM jobs")
    (report,) = embedded.run_json("precompute", *PART)
    assert (report["verdict"], report["reused"], report["solved"]) == ("passed", done, 40_000)
    assert 0 < done < 40_000


def test_two_commands_started_at_once_on_an_empty_home_both_work(embedded):
    with start(embedded, *PART, "--json") as first, start(embedded, *PART, "--json") as second:
        (ours,), (theirs,) = (json.loads(run.communicate()[0]) for run in (first, second))
    assert (first.returncode, second.returncode) == (0, 0)
    assert (ours["solved"], ours["digest"]) == (40_000, theirs["digest"])


def test_an_audit_passes_only_on_evidence_and_precompute_mends_what_it_names(embedded):
    embedded.start_up()
    empty = embedded.run("audit", expect=1).stdout
    assert (empty.count(": incomplete"), empty.count("was stored: 0 instances")) == (3, 3)

    solved = embedded.run("precompute", "click-on-all", "--rows", "29-31", "--cols", "1-30")
    assert "gridproof up" not in solved.stdout  # It is running already.
    some = embedded.run("audit")
    assert "60 of the 900 instances of the standard domain" in some.stdout
    assert "lilypads: none of its 1,625,625 instances is stored" in some.stderr

    embedded.sql(
        f"UPDATE blocks SET payload = 'text' WHERE {sizes_sql(*product([31], range(1, 31)))}"
    )
    (audit,) = embedded.run_json("audit", expect=1)
    assert audit["damaged"] == [{"R": 31, "C": C} for C in range(1, 31)]
    (mended,) = embedded.run_json("precompute", "--damaged")
    assert (mended["verdict"], mended["expected"]) == ("passed", 30)
    assert embedded.finish(embedded.client.audit("click-on-all")).verdict == "passed"


def test_a_forced_job_goes_on_after_ctrl_c_but_not_after_an_operators_cancel(embedded):
    gate = Gate(embedded)
    with start(embedded, *PART, "--force") as command:
        gate.await_held(1)
        command.send_signal(signal.SIGINT)
        eventually(lambda: embedded.sql("SELECT state FROM jobs") == [("cancelled",)])
        gate.open()
        command.communicate()

    gate.close()
    embedded.start_up()
    with start(embedded, *PART, "--force") as command:
        gate.await_held(1)
        ((job_id,),) = embedded.sql("SELECT id FROM jobs")
        embedded.client.cancel(job_id)
        assert f"going on with job {job_id}" in command.communicate()[1]
    assert command.returncode == 1

    gate.open()
    (report,) = embedded.run_json("precompute", *PART, "--force")
    assert (report["job"] != job_id, embedded.client.job(job_id).state) == (True, "cancelled")
