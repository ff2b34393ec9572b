"""The commands, with an `up` on their home and without."""

import json
import re
import subprocess

import pytest

import gridproof
from gridproof import registry
from services.cli.display import Display
from tests.support.api import Api
from tests.support.plugins import LAMPS, TERMS, counting, put_on_path
from tests.support.servers import free_port
from tests.support.stack import GRIDPROOF, Stack


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("cli")) as stack:
        stack.start_up()
        yield stack


def test_answer_prints_topcoders_notation_and_draws(up):
    assert up.run("answer", "CollectAllCoins", 1, 3).stdout == "{0, 1, 2 }\n"
    drawn = up.run("answer", "lilypads", 2, 2, 0, 1, "--show").stdout
    assert drawn.split("\n\n")[1].split() == ["c0", "c1", "r0", "3", "0", "r1", "2", "1"]
    impossible = up.run("answer", "click-on-all", 2, 2)
    assert (impossible.stdout, "touches every other" in impossible.stderr) == ("{ }\n", True)
    assert not (up.home / "gridproof.log").exists()  # no temporary stack was started


def test_check_exits_by_its_verdict(embedded):
    words = ("check", "collect-all-coins", 1, 3)
    assert embedded.run(*words, input="Returns: {0, 1, 2 }\r\n").stdout.startswith("ok")
    assert embedded.run_json(*words, "--counted", input="3\n0 2 1", expect=1)["step"] == 1
    assert embedded.run_json(*words, input="", expect=1)["code"] == "malformed"


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("answer sudoku 1 1", "Choose from collect-all-coins"),
        ("answer lilypads 3 3", "r0 is missing"),
        ("answer lilypads 3 3 -1 0", "r0 must be from 0 to 2"),
        ("answer lilypads 3 3 1 1 1", "Too many numbers"),
        ("answer lilypads 3 three 1 1", "C must be a whole number"),
        ("audit --all --sample 5", "not for both"),
        ("check click-on-all 3 3 1", "Too many numbers"),
        ("precompute --rows 9-2", "reversed"),
        ("precompute --cols 1-1000000000000000000", "GRIDPROOF_MAX_CELLS"),
        ("precompute --rows 300 --cols 1-300", "GRIDPROOF_MAX_STEPS"),
        ("report 123", "no job '123'"),
        ("report \udceb", "is not text in this locale"),
        ("jobs list --submitted-by \udceb", "is not text in this locale"),
        ("grade lilypads absent.csv", "Cannot read absent.csv"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(up, words, hint):
    refused = up.run(*words.split(), expect=2)
    assert (refused.stdout, hint in refused.stderr) == ("", True)


def test_jobs_are_listed_cancelled_retried_watched_reported_and_audited(up):
    up.client.pause()
    job = up.client.submit("lilypads", R=(5, 6), C=5)
    up.client.cancel(job.id)
    up.client.resume()
    assert up.run_json("jobs", "cancel", job.id)["state"] == "cancelled"
    assert job.id in up.run("jobs", "list", "--state", "cancelled").stdout
    assert "jobs retry" in up.run("jobs", "watch", job.id, expect=1).stderr
    assert up.run_json("jobs", "retry", job.id)["done"] == job.total
    assert up.run_json("jobs")[0]["id"] == job.id
    assert up.run("report", job.id).stdout.startswith("lilypads: passed")
    (audit,) = up.run_json("audit", "lilypads")
    assert (audit["verdict"], audit["solved"] >= job.total) == ("passed", True)


def test_grade(up):
    (up.folder / "class.csv").write_text("name,R,C,answer\na,1,3,0 1 2\nb\x1b[31m,1,3,0 2 1\n")
    graded = up.run("grade", "collect-all-coins", "class.csv", "-o", "out.csv", expect=1).stdout
    assert "1 accepted, 1 rejected" in graded
    assert "\x1b" not in graded
    assert len((up.folder / "out.csv").read_text().splitlines()) == 3

    piped = up.run_json("grade", "click-on-all", "-", input='{"R": 2, "C": 2, "answer": []}')
    assert (piped["accepted"], piped["rejected"], piped["failures"]) == (1, 0, [])
    assert "Cannot grade" in up.run("grade", "lilypads", "-", input="hello", expect=2).stderr


def test_results_are_utf_8_in_any_locale(up):
    ascii_only = up.env | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    options = {"input": "name,R,C,answer\nZoë,1,1,0\n", "env": ascii_only, "encoding": "utf-8"}
    words = ("grade", "collect-all-coins", "-")

    assert "Zoë: passed" in up.run(*words, **options).stdout
    assert up.run_json(*words, **options)["students"][0]["name"] == "Zoë"


def test_a_password_that_is_not_text_is_not_quoted(up):
    target = f"postgresql://me:hunter2\udceb@127.0.0.1:{free_port()}/db"
    said = up.run("store", "copy", target, expect=2).stderr
    assert ("is not text in this locale" in said, "hunter2" in said) == (True, False)


def test_light_commands_import_neither_numba_nor_celery(embedded):
    computed = embedded.run_json("answer", "collect-all-coins", 1, 3)  # on a temporary stack
    log = (embedded.home / "gridproof.log").read_text()
    embedded.extra_env["PYTHONPROFILEIMPORTTIME"] = "1"
    runs = [
        embedded.run("--help"),
        embedded.run("check", "collect-all-coins", 2, 2, input="{ }"),
        embedded.run("answer", "collect-all-coins", 1, 3, "--json"),
    ]
    for run in runs:
        imported = set(re.findall(r"\| +(\w+)", run.stderr))
        assert ("gridproof" in imported, imported & {"numba", "celery", "fastapi"}) == (True, set())
    assert json.loads(runs[-1].stdout) == computed
    assert (embedded.home / "gridproof.log").read_text() == log


def test_version_and_completion(embedded):
    assert embedded.run("--version").stdout == f"gridproof {gridproof.__version__}\n"
    asking = {"_GRIDPROOF_COMPLETE": "complete_bash", "COMP_WORDS": "gridproof answer li"}
    env = embedded.env | asking | {"COMP_CWORD": "2"}
    assert subprocess.check_output([GRIDPROOF], env=env, text=True) == "lilypads\n"


def test_a_command_needs_no_copy_of_the_servers_plugin(embedded, tmp_path, monkeypatch):
    """The command has no copy of `terms`, and a broken one of `counting`."""
    (tmp_path / "theirs").mkdir()
    wrong_once = counting("if (R, C) == (2, 3): return [0, 2, 1]", more='picture="tour"')
    plugin = put_on_path(monkeypatch, tmp_path / "theirs", wrong_once)
    (tmp_path / "theirs/terms.py").write_text(TERMS)
    (tmp_path / "counting.py").write_text(counting() + "raise SystemExit")
    embedded.settings["puzzle_path"] = tmp_path / "counting.py"
    with Api(tmp_path / "server", token="secret") as api, api.working():
        embedded.settings |= {"url": api.url, "token": "secret"}
        solved = embedded.run("precompute", "Counting", "counting", "--rows", 2, expect=1).stdout
        assert solved.startswith("order on 2×3: Count.\n       c0 c1 c2\n    r0  0  2  1\n")
        (job,) = api.client.jobs()
        assert embedded.run("report", job.id, expect=1).stdout == solved
        drawn = embedded.run("answer", "counting", 1, 2, "--show").stdout
        assert drawn == "{0, 1 }\n\n   c0 c1\nr0  0  1\n"
        assert embedded.run("answer", "terms", -3, 2).stdout == "NO\n"
        audits = embedded.run_json("audit", expect=1)
        assert [audit["puzzle"] for audit in audits] == ["counting", "terms"]
        assert len(embedded.run_json("results", "counting", "--rows", 2)) == 3
        exported = embedded.run("export", "counting", "--rows", 1, "--cols", 2).stdout
        assert json.loads(exported)["answer"] == [0, 1]

        plugin.write_text(wrong_once + "raise SystemExit")
        assert embedded.run("report", job.id, expect=1).stdout.startswith("order on R=2, C=3:")
        partly = embedded.run("audit", expect=1)
        assert partly.stdout.startswith("terms: passed")
        assert "the results of counting could not be replayed" in partly.stderr


def test_a_command_names_instances_as_the_server_does(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_PUZZLE_PATH", str(LAMPS.parent))
    with Api(tmp_path) as api:
        described = list(map(api.client.puzzle, ("lilypads", "click-on-all", "lamps", "pothole")))
    for info in described:
        puzzle = registry.get(info.id)
        assert Display.of(info) == Display.of(puzzle)
        assert Display.of(info).describe(info.example) == puzzle.space.describe(info.example)
