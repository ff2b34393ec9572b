import shlex
import shutil

import pytest
from typer.testing import CliRunner

from gridproof.errors import InvalidInput
from gridproof.judge import process
from services.cli.app import app
from tests.support.judging import SOLUTIONS, coins, judge, run, summary
from tests.support.programs import need

TOOLS = {".py": "python3", ".cpp": "g++", ".java": "javac"}


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_HOME", str(tmp_path / "home"))


@pytest.mark.parametrize(
    "source", sorted(s for s in SOLUTIONS.iterdir() if s.suffix in TOOLS), ids=lambda s: s.name
)
def test_each_kept_solution_gets_its_verdict(source):
    need(TOOLS[source.suffix])
    arguments, expected = (line.partition(": ")[2] for line in source.read_text().splitlines()[:2])

    report = judge(*arguments.split(), source)

    assert [*map(summary, report["failures"])] == ([] if expected == "ok" else [expected])
    if expected == "ok" or "--keep-going" in arguments:
        assert report["accepted"] + report["rejected"] == report["coverage"]["requested"]


def test_a_failure_shows_the_end_of_stderr_whatever_its_verdict(tmp_path):
    source = coins(tmp_path, "print('thinking about', C); return list(range(min(C, 2)))")
    wrong = judge("collect-all-coins", source, "--rows=1")
    blank = judge("collect-all-coins", SOLUTIONS / "coins_thread_raises.py", "--case=2,2")

    assert wrong["failures"][0]["output"] == "thinking about 3"
    assert blank["failures"][0]["output"].endswith("IndexError: list index out of range")


def test_a_failure_shows_its_instance_grid_and_move_and_can_be_reproduced(tmp_path):
    source = shutil.copy(SOLUTIONS / "click_narrow_grids.py", tmp_path / "it's $(mine) é.py")

    shown = run("ClickOnAll", source).stdout

    assert "adjacent_click on 4×1: Move 1" in shown
    assert "r1 [1]" in shown
    assert "Covered 8 of 900 (0.8%) in the standard domain." in shown
    command = shlex.split(shown.partition("Reproduce: ")[2].splitlines()[0])
    assert command[:2] == ["gridproof", "judge"]
    again = judge(*command[2:])
    assert again["coverage"]["judged"] == 1
    assert summary(again["failures"][0]) == "adjacent_click at 4,1"


def test_keep_going_counts_every_failure_and_lists_the_smallest(tmp_path):
    source = coins(tmp_path, "return []")

    report = judge("collect-all-coins", source, "--rows=1-5", "--cols=1-5", "--keep-going")

    assert (report["accepted"], report["reasons"]) == (4, {"solution_exists": 21})
    sizes = [(failure["params"]["R"], failure["params"]["C"]) for failure in report["failures"]]
    assert sizes[:5] == [(1, 1), (1, 2), (2, 1), (1, 3), (3, 1)]
    assert len(sizes) == 20


def test_coverage_tells_the_standard_domain_from_what_lies_beyond_it():
    source = SOLUTIONS / "coins_right.py"

    report = judge("collect-all-coins", source, "--rows=30-31", "--cols=1-2")

    assert report["coverage"] == {
        "judged": 4,
        "requested": 4,
        "standard_judged": 2,
        "standard": 900,
    }


def test_quick_passes_on_part_of_the_domain_and_says_so():
    report = judge("collect-all-coins", SOLUTIONS / "coins_right.py", "--quick")

    assert (report["verdict"], report["sampled"]) == ("passed", True)
    assert 100 < report["coverage"]["judged"] < report["coverage"]["requested"] == 900


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("return range(1)", "ok"),
        ("import array; return array.array('i', [0])", "ok"),
        ("return [0.0]", "malformed"),
        ("return ['0']", "malformed"),
        ("return {0}", "malformed"),
        ("return [10**5000]", "malformed"),
        ("return [2**64]", "out_of_range"),
        ("return [-256]", "out_of_range"),
        ("return [-(10**18)] * 10**6", "output_limit"),
        ("return [int(input())]", "crashed"),
        ("raise SystemExit", "crashed"),
    ],
)
def test_what_a_python_method_may_return(tmp_path, body, code):
    source = coins(tmp_path, body)

    report = judge(
        "collect-all-coins", source, "--rows=1", "--cols=1", "--time-limit=30", "--memory-limit=999"
    )

    assert [*report["reasons"]] == ([] if code == "ok" else [code])


def test_a_seed_chosen_on_loading_holds_for_every_case(tmp_path):
    source = coins(tmp_path, "return [0] * (random.random() == random.Random(7).random())")
    source.write_text("import random\nrandom.seed(7)\n" + source.read_text())

    assert judge("collect-all-coins", source, "--case=1,1")["accepted"] == 1


def test_what_a_solution_prints_cannot_steer_the_terminal(tmp_path):
    source = coins(tmp_path, r"raise ValueError('\x1b[2J')")

    result = CliRunner().invoke(
        app, ["judge", "collect-all-coins", str(source), "--case=1,1", "--no-sandbox"], color=True
    )

    assert r"ValueError: \x1b[2J" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.py", "Cannot read 'absent.py': No such file"),
        ("lilypads.rs", "put its command after --"),
        ("python3 a.py", "put -- before a command"),
        (f"{SOLUTIONS}/lilypads_right.py --batch", "is for a program"),
        ("a.py --label a=b", "needs --queue"),
        ("a.py --no-wait", "needs --queue"),
        ("a.py --timeout 5", "needs --queue"),
        ("--main a.py -- ./a", "not for a command"),
        ("a.py --all --quick", "not for both"),
        ("--queue -- ./a", "cannot run a command"),
        ("a.py --rows 5-2", "reversed"),
        ("a.py --rows 2000 --cols 2000", "GRIDPROOF_MAX_CELLS"),
        ("a.py --case 3,3", "r0 is missing"),
        ("a.py --case 3,3,0,0 --quick", "names one instance"),
        ("a.py --time-limit nan", "positive number"),
        ("-- ./absent", "Cannot run './absent': No such file"),
    ],
)
def test_bad_usage_names_its_cause(arguments, message):
    with pytest.raises(InvalidInput, match=message):
        run("lilypads", *arguments.split())


def test_a_missing_compiler_is_not_the_solutions_fault(monkeypatch, tmp_path):
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(InvalidInput, match=r"No C\+\+ compiler"):
        run("lilypads", SOLUTIONS / "lilypads_segfaults.cpp", "--no-sandbox")


def test_a_case_may_take_most_of_the_time_limit_and_is_named_as_the_slowest(tmp_path):
    slow = "while C == 3 and time.process_time() < 0.45: pass"
    source = coins(tmp_path, f"import time\n{slow}\nreturn list(range(C))")

    report = judge("collect-all-coins", source, "--rows=1", "--cols=1-5", "--time-limit=0.6")

    assert (report["accepted"], report["slowest"]["params"]) == (5, {"R": 1, "C": 3})
    assert 0.45 <= report["slowest"]["seconds"] < 0.7


@pytest.mark.parametrize("flags", [(), ("--no-sandbox",)])
def test_a_burst_of_memory_between_two_looks_is_counted(tmp_path, monkeypatch, flags):
    monkeypatch.setattr(process, "_TICK_SECONDS", 60)
    source = coins(tmp_path, "len(b'x' * ((C == 3) * 90 << 20)); return list(range(C))")

    report = judge(
        "collect-all-coins", source, "--rows=1", "--cols=2-4", "--memory-limit=64", *flags
    )

    assert [*map(summary, report["failures"])] == ["memory_limit at 1,3"]


def test_time_between_two_looks_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "_TICK_SECONDS", 60)
    source = coins(tmp_path, "sum(range((C == 2) * 3 * 10**7)); return list(range(C))")

    report = judge("collect-all-coins", source, "--rows=1", "--cols=1-3", "--time-limit=0.05")

    assert [*map(summary, report["failures"])] == ["time_limit at 1,2"]
