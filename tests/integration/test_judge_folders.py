import re

import pytest

from tests.support.judging import coins, judge, run
from tests.support.programs import need

ROW = ("collect-all-coins", "--rows=1", "--cols=1-4")
RIGHT = "return list(range(C))"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_HOME", str(tmp_path / "home"))
    return tmp_path / "solutions"


def test_a_table_has_a_row_for_each_source_and_one_bad_file_stops_nothing(folder):
    coins(folder, RIGHT, "right.py")
    coins(folder, "return list(range(min(C, 2)))", "[b]short.py")
    (folder / "broken.py").symlink_to("absent")
    for ignored in ("README.md", "shared.h", ".hidden.py"):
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

    report = judge(*ROW, folder, "--time-limit=0.2")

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
