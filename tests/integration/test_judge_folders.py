import re
import shlex

import pytest

from gridproof.errors import InvalidInput
from tests.support.judging import coins, judge, run, saved, summary, use_puzzles, zipped
from tests.support.programs import need

ROW = ("collect-all-coins", "--rows=1", "--cols=1-4")
RIGHT = "return list(range(C))"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_HOME", str(tmp_path / "home"))
    use_puzzles(monkeypatch)
    return tmp_path / "solutions"


def test_a_table_has_a_row_for_each_source_and_one_bad_file_stops_nothing(folder):
    coins(folder, RIGHT, "right.py")
    coins(folder, "return list(range(min(C, 2)))", "[b]short.py")
    (folder / "broken.py").symlink_to("absent")
    for ignored in ("README.md", "Thumbs.db", ".hidden.py"):
        (folder / ignored).write_text("?")

    result = run(*ROW, folder, "--keep-going")

    table = [re.split(r"\s{2,}", line.strip()) for line in result.stdout.splitlines()[:4]]
    assert table[0] == ["solution", "verdict", "smallest failing case", "fails", "slowest case"]
    assert [row[:4] for row in table[1:]] == [
        ["[b]short.py", "wrong_length", "1×3", "2 of 4 (50%)"],
        ["broken.py", "not judged", "-", "-"],
        ["right.py", "passed", "-", "0 of 4 (0%)"],
    ]
    assert re.fullmatch(r"[\d.]+ m?s on 1×\d", table[3][4])
    assert "broken.py: Cannot read" in result.stdout
    assert result.exit_code == 1


def test_a_folder_passes_if_each_solution_gets_what_its_sub_folder_says(folder):
    coins(folder, RIGHT, "accepted/a.py")
    coins(folder, "return [0]", "wrong_answer/by-someone/b.py")
    coins(folder, "while True: pass", "time_limit_exceeded/c.py")
    coins(folder, "raise MemoryError", "run_time_error/d.py")
    coins(folder, "return []", "draft.py")

    report = judge("collect-all-coins", "--case=1,2", folder, "--time-limit=0.2")

    assert report["verdict"] == "passed"
    assert [row["met"] for row in report["solutions"]] == [True, None, True, True, True]


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        (
            "python3",
            {
                "main.py": "import row; row.show(input())",
                "row.py": "def show(s): print(*range(int(s[2:])))",
            },
        ),
        (
            "python3",
            {
                "build": "#!/bin/sh\necho 'read R C; seq 0 $((C - 1))' > made",
                "run": '#!/bin/sh\n. "${0%run}made"',
            },
        ),
        (
            "g++",
            {
                "a.cpp": "void show(); int main() { show(); }",
                "b.cc": '#include <cstdio>\nvoid show() { int C; scanf("%*d %d", &C);'
                'for (int c = 0; c < C; c++) printf("%d ", c); }',
            },
        ),
        (
            "javac",
            {
                "CollectAllCoins.java": "class CollectAllCoins { int[] collect(int R, int C) {"
                "return Main.row(C); } }",
                "Main.java": "public class Main { static int[] row(int C) {"
                "return java.util.stream.IntStream.range(0, C).toArray(); } }",
            },
        ),
    ],
    ids=["Python", "scripts", "C++", "Java class"],
)
def test_a_folder_inside_accepted_is_one_submission(folder, tool, files):
    need(tool)
    (folder / "accepted/team").mkdir(parents=True)
    for name, text in files.items():
        (folder / "accepted/team" / name).write_text(text)

    (row,) = judge(*ROW, folder)["solutions"]

    assert (row["solution"], row["report"]["failures"], row["met"]) == ("accepted/team", [], True)


def test_a_folder_that_passes_on_a_sample_says_so(folder):
    coins(folder, RIGHT)

    shown = run("collect-all-coins", folder, "--rows=1", "--sample=5").stdout

    assert "coins.py  passed on a sample" in shown
    assert "collect-all-coins passed on a sample: 1 of 1 solutions passed." in shown


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("accepted/a.py", "return [0]"),
        ("wrong_answer/a.py", RIGHT),
        ("wrong_answer/a.py", "return [1] if C < 3 else 1 / 0"),
        ("run_time_error/a.py", "not Python at all"),
        ("accepted/a.rs", RIGHT),
    ],
)
def test_an_expectation_that_is_not_met_fails_the_folder(folder, name, body):
    coins(folder, body, name)

    report = judge(*ROW, folder, "--keep-going")

    assert (report["verdict"], report["solutions"][0]["met"]) == ("failed", False)


SPLIT = ("split", "--case=10")
GOOD, BAD = "print(1, int(input()) - 1)", "print(0, int(input()))"
CLASS = "class Split:\n    def solve(self, N): return [1, %s]"
HELPER = "def rest(n): return n - 1"


def verdicts(report):
    def verdict(judged):
        return judged["failures"][0]["code"] if judged["failures"] else judged["verdict"]

    rows = report["solutions"]
    return {row["solution"]: row["report"] and verdict(row["report"]) for row in rows}


def test_each_entry_of_a_class_is_one_submission_with_a_row(folder):
    need("gcc")
    only_c = "#include <math.h>\n#include <stdio.h>\nint main(void) { int new; "
    only_c += 'scanf("%d", &new); printf("1 %.0f", exp(log(new - 1))); }'
    entries = {
        "s1/a.py": GOOD,
        "s2/main.py": "from helper import rest\nprint(1, rest(int(input())))",
        "s2/helper.py": HELPER,
        "s3_42_assignsubmission_file_/hw.zip": zipped({"hw.py": BAD}),
        "s4.c": only_c,
        "s5.zip": zipped(
            {"hw/helper.py": HELPER, "hw/a.py": "from helper import rest\n" + CLASS % "rest(N)"}
        ),
    }

    report = judge(*SPLIT, saved(folder, entries))

    assert list(verdicts(report).values()) == ["passed", "passed", "wrong", "passed", "passed"]
    mains = [row["report"]["main"] for row in report["solutions"]]
    assert mains == ["a.py", "main.py", "hw.py", "s4.c", "a.py"]


@pytest.mark.parametrize("right", ["s1.py", "accepted/s1.py"])
def test_what_was_not_judged_has_a_row_and_keeps_the_folder_from_passing(folder, right):
    others = ("s2.py.txt", "s3.class", "s4.zip", "s5/essay.pdf", "s6/.hidden")

    report = judge(*SPLIT, saved(folder, {right: GOOD} | dict.fromkeys(others, BAD)))

    assert (report["verdict"], [*verdicts(report).values()]) == ("failed", ["passed", *[None] * 5])
    assert all("is not a .py" in row["error"] for row in report["solutions"][1:])


def test_a_students_own_sub_folder_sets_no_expectation(folder):
    report = judge(*SPLIT, saved(folder, {"s1.py": BAD, "s2/wrong_answer/a.py": BAD}))

    assert (report["verdict"], verdicts(report)) == ("failed", {"s1.py": "wrong", "s2": "wrong"})


def test_no_submission_sees_its_neighbours_nor_does_the_command_that_reproduces_it(folder):
    entries = {
        "queue.py": GOOD,
        "s2.py": f"from queue import Queue\n{GOOD}",
        "s3.py": CLASS % "N - 1",
        "s4.py": "import s3\nclass Split(s3.Split): pass",
    }

    report = judge(*SPLIT, saved(folder, entries))

    assert list(verdicts(report).values()) == ["passed", "passed", "passed", "compile_error"]
    reproduce = shlex.split(report["solutions"][3]["report"]["failures"][0]["reproduce"])
    assert judge(*reproduce[2:])["reasons"] == {"compile_error": 1}


def test_main_chooses_where_it_applies(folder):
    both = {"brute.py": GOOD, "solution.py": BAD}
    others = {"solution.py": GOOD, "s2/main.py": GOOD, "s2/helper.py": HELPER}
    saved(folder, {"s1.zip": zipped(both), **others})
    lone = saved(folder.with_name("lone"), both)

    asked, chosen = judge(*SPLIT, folder), judge(*SPLIT, folder, "--main=solution.py")

    assert verdicts(asked) == {"s1.zip": None, "s2": "passed", "solution.py": "passed"}
    assert verdicts(chosen) == verdicts(asked) | {"s1.zip": "wrong"}
    reproduce = shlex.split(chosen["solutions"][0]["report"]["failures"][0]["reproduce"])
    for again in judge(*reproduce[2:]), judge(*SPLIT, lone, "--main=solution.py"):
        assert (again["main"], summary(again["failures"][0])) == ("solution.py", "wrong at 10")
    with pytest.raises(InvalidInput, match=r"brute.py, solution.py. Choose one with `--main`"):
        run(*SPLIT, folder / "s1.zip")


def test_a_refuted_puzzle_keeps_the_folder_from_passing(folder):
    solutions = {
        "accepted/same.py": "print(*[1] * int(input()))",
        "wrong_answer/better_then_wrong.py": "print(min(int(input()), 4))",
    }

    result = run("not-optimal", saved(folder, solutions))

    assert "THE PUZZLE IS WRONG" in result.stdout
    assert (result.exit_code, "not-optimal failed" in result.stdout) == (1, True)
