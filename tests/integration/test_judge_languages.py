"""Solutions as people publish them, and a machine that is as busy as theirs."""

import itertools
import os
import sys
import types

import pytest

from gridproof.judge import process
from gridproof.judge.limits import Limits
from gridproof.judge.workspace import Workspace
from tests.support.judging import judge, run, summary
from tests.support.programs import need

CPP = """#include <vector>
using namespace std;
// CUT begin
this does not compile
// CUT end
%s
struct CollectAllCoins {
    vector<int> collect(int R, int C) {
        %s
    }
};
"""

LILYPADS_JAVA = """import java.util.*;
class Lilypads {
    static List<Integer> kept = new ArrayList<>();

    private List<Integer> traverse(int R, int C, int r0, int c0) {
        kept.addAll(List.of(0, c0));
        for (int low = 0, high = C - 1, i = c0 > 0 ? 0 : 1; kept.size() < 2 * C; i++) {
            if (low == c0) low++;
            if (high == c0) high--;
            kept.addAll(List.of(0, i % 2 == 0 ? low++ : high--));
        }
        if (C == 12 && c0 == 3) System.out.println(new long[10_000_000].length);
        if (C == 12 && c0 == 5) System.exit(0);
        if (C == 12 && c0 == 7) return null;
        if (C == 12 && c0 == 9) kept.get(99);
        return kept;
    }
}
"""


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDPROOF_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.chdir(tmp_path)


def cpp(tmp_path, declarations, body):
    need("g++")
    (tmp_path / "mine.cpp").write_text(CPP % (declarations, body))
    return "mine.cpp"


def test_a_global_that_clashes_under_cpp17_builds_as_cpp11(tmp_path):
    source = cpp(tmp_path, "int data[4];", "return {data[0]};")

    report = judge("collect-all-coins", source, "--rows=1", "--cols=1-2")

    assert (report["accepted"], report["language"], report["warnings"]) == (1, "C++11", [])


def test_undefined_behaviour_is_shown_on_its_line_although_the_solution_passes(tmp_path):
    source = cpp(tmp_path, "inline constexpr int only_in_cpp17 = 0;", "if (R == 1) return {0};")

    shown = run("collect-all-coins", source, "--case=1,1").stdout

    assert "collect-all-coins passed" in shown
    assert "Built as C++17." in shown
    assert "    mine.cpp:10:5: warning: control reaches end of non-void function" in shown


def test_a_chosen_standard_is_the_only_one_tried(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "g++ -std=gnu++17")
    source = cpp(tmp_path, "int data[4];", "return {data[0]};")

    (failure,) = judge("collect-all-coins", source, "--case=1,1")["failures"]

    assert failure["message"].startswith("It does not compile as C++17.")
    assert "mine.cpp:9:17: error" in failure["output"]


def test_java_gets_fresh_statics_a_bounded_heap_and_free_start_up(tmp_path):
    need("javac")
    (tmp_path / "Lilypads.java").write_text(LILYPADS_JAVA)
    limits = ("--memory-limit=64", "--time-limit=0.3")

    report = judge("lilypads", "Lilypads.java", "--rows=1", "--cols=11-12", "--keep-going", *limits)

    assert [*map(summary, report["failures"])] == [
        "memory_limit at 1,12,0,3",
        "crashed at 1,12,0,5",
        "malformed at 1,12,0,7",
        "crashed at 1,12,0,9",
    ]
    assert "Lilypads.traverse(Lilypads.java:15)" in report["failures"][3]["output"]
    (size,) = report["failing_sizes"]
    assert (report["accepted"], size["C"], size["rejected"]) == (19, 12, 4)
    assert summary(size["failure"]) == "memory_limit at 1,12,0,3"


def test_a_java_command_gets_a_heap_of_the_memory_limit(tmp_path):
    main = "System.out.println(Runtime.getRuntime().maxMemory() <= 100 << 20 ? 0 : 1);"
    (tmp_path / "A.java").write_text(
        f"class A {{ public static void main(String[] a) {{{main}}} }}"
    )

    command = ("--", need("java"), "A.java")
    report = judge(
        "collect-all-coins", "--case=1,1", "--memory-limit=100", "--time-limit=20", *command
    )

    assert report["verdict"] == "passed"


@pytest.mark.skipif(sys.platform != "linux", reason="It pins processes to a core.")
def test_waiting_for_a_core_is_not_counted_but_sleeping_is(monkeypatch):
    monkeypatch.setattr(Limits, "idle_seconds", 0.3)
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    # Two rivals of the same session keep it from the core for most of a second.
    starved = "for _ in 1 2; do timeout 1 sh -c 'while :; do :; done' & done; nice -n 19 sh -c"
    starved += " 'n=0; while [ $((n += 1)) -lt 20000 ]; do :; done'"

    with Workspace(sandboxed=False) as workspace:
        waiting = workspace.run([*pinned, "sh", "-c", starved], Limits(5, 256))
        asleep = workspace.run(["sleep", "60"], Limits(5, 256))

    assert waiting.fault is None
    assert asleep.fault.message == "It was not done after 0.3 s."


def test_a_pause_of_the_machine_is_not_counted(monkeypatch):
    clock = itertools.count(step=1000)
    monkeypatch.setattr(process, "time", types.SimpleNamespace(monotonic=lambda: next(clock)))

    with Workspace(sandboxed=False) as workspace:
        assert workspace.run(["sleep", "0.3"], Limits(2, 256)).fault is None
