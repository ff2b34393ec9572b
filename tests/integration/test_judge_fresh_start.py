"""A driver must answer as a fresh process does, or not at all. A real fresh process is the oracle.

Each solution returns what it can see of earlier cases. The rows choose what it does besides.
"""

import json
from contextlib import closing

import pytest

from gridproof import registry
from gridproof.judge.building import build
from gridproof.judge.driver import Driver
from gridproof.judge.limits import Limits
from gridproof.judge.submissions import Submission
from gridproof.judge.workspace import Workspace
from gridproof.space import Run
from tests.support.judging import coins, has_sandbox, judge, need_sandbox, summary
from tests.support.programs import need

LILYPADS, LIMITS = registry.get("lilypads"), Limits(seconds=20, megabytes=256)

CPP = r"""
#include <pthread.h>
#include <unistd.h>
#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <vector>
using namespace std;

int counter = 7, table[20000000];
thread_local int per_thread;
map<int, int> seen = {{0, 5}};
vector<int> made(300000, 3);
int calls() { static int count; return count++; }
__attribute__((noinline)) int deep() { volatile int local[50000]; return local[100]++; }

struct Lilypads {
    static int shared;
    vector<int> traverse(int R, int C, int r0, int c0) {
        int* leaked = new int[5000];
        vector<int> state = {counter++, table[c0 % 2 * 9999999]++, per_thread++, seen[0]++,
                             made[12345]++, calls(), shared++, rand(), leaked[4000]++, deep(),
                             !getenv("LEFT"), c0};
        setenv("LEFT", "over", 1);
        printf("case %d", c0);
        if (R == 2) fclose(fopen("/dev/null", "w"));
        if (R == 3) { timespec now; clock_gettime(CLOCK_MONOTONIC, &now); }
        if (R == 4) state.push_back(clock() < 0);
        if (R == 5) fesetround(FE_UPWARD);
        if (R == 6) { pthread_t t; pthread_create(&t, 0, [](void*) -> void* { return 0; }, 0); }
        if (R == 7) memset(leaked = new int[30000000], 1, 120000000), state.push_back(leaked[c0]);
        return state;
    }
};
int Lilypads::shared;
"""

QUICK_CPP = r"""
#include <unistd.h>
#include <vector>
int calls;
struct Lilypads {
    std::vector<int> traverse(int R, int C, int r0, int c0) {
        if (c0 == 405) for (volatile int n = 0; n < 30000000;) n = n + 1;
        if (c0 == 605) _exit(0);
        return {c0, calls++};
    }
};
"""

PYTHON = """
import functools, os, random, sys
from collections import Counter
import helper

counter = Counter()
random.seed(7)

@functools.cache
def first(): return []

class Lilypads:
    shared = 0

    def traverse(self, R, C, r0, c0, default=[]):
        Lilypads.shared += 1
        counter[0] += 1
        for kept in (default, first(), helper.kept):
            kept.append(0)
        print("case", c0, end="")
        sys.setrecursionlimit(5000)
        lengths = map(len, (default, first(), helper.kept))
        return [Lilypads.shared, counter[0], *lengths, random.randrange(2**40), c0]
"""

JAVA = """
import java.util.*;
public class Lilypads {
    static int counter = 7;
    static final int[][] TABLE = new int[3][3];
    static final Map<Integer, Integer> SEEN = new HashMap<>(Map.of(0, 5));
    static final Random DICE = new Random(7);
    static class Node { static int made; int value; }
    static final Node NODE = new Node();
    %s
    int[] traverse(int R, int C, int r0, int c0) {
        System.out.print("case " + c0);
        return new int[] {counter++, TABLE[1][1]++, SEEN.merge(0, 1, Integer::sum), DICE.nextInt(),
                          Node.made++, NODE.value++, c0, %s};
    }
}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    builds = {}

    def built(name, text):
        if text not in builds:
            need({"cpp": "g++", "java": "javac", "py": "python3"}[name.partition(".")[2]])
            folder = tmp_path_factory.mktemp("solution")
            (folder / name).write_text(text)
            (folder / "helper.py").write_text("kept = []")
            builds[text] = build(
                Submission.read(folder / name, LILYPADS),
                LILYPADS,
                Workspace(sandboxed=has_sandbox()),
            )
        return builds[text]

    yield built
    for each in builds.values():
        each.workspace.close()


def driven(solution, R):
    """The answer to each of three cases that one driver gets through."""
    with closing(Driver(solution, LIMITS, LILYPADS.space)) as driver:
        found = []
        while len(found) < 3 and not driver.has_ended:
            answers = driver.answer([Run((R, 3), len(found), 3)])
            found += [answers.answer(i) for i in range(answers.count)]
        return found


def fresh(solution, R, c0):
    result = solution.run(LIMITS, f"{R} 3 0 {c0}\n")
    assert result.fault is None, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.cpp", CPP),
        ("a.py", PYTHON),
        ("a.java", JAVA % ("", "0")),
        ("a.java", JAVA % ("static class Late { static int[] N = {counter}; }", "Late.N[0]++")),
    ],
    ids=["C++", "Python", "Java", "Java with a late initialiser"],
)
def test_a_driver_resets_all_that_a_case_leaves_behind(built, name, text):
    solution = built(name, text)

    assert driven(solution, 1) == [fresh(solution, 1, c0) for c0 in range(3)]


@pytest.mark.parametrize(
    "R", range(2, 8), ids=["file", "clock", "CPU time", "rounding", "thread", "large heap"]
)
def test_the_cpp_driver_gives_up_on_what_it_cannot_reset(built, R):
    solution = built("a.cpp", CPP)

    assert driven(solution, R) == []
    assert fresh(solution, R, 0)[0] == 7


def test_among_quick_cases_that_are_measured_together_each_keeps_its_time(built):
    with closing(Driver(built("a.cpp", QUICK_CPP), LIMITS, LILYPADS.space)) as driver:
        found, times = [], []
        while not driver.has_ended:
            answers = driver.answer([Run((1, 1000), len(found), 1000)])
            found += [answers.answer(i) for i in range(answers.count)]
            times += answers.nanoseconds.tolist()

    assert 605 - 16 < len(found) <= 605
    assert found == [[c0, 0] for c0 in range(len(found))]
    assert times.index(max(times)) == 405


def test_the_java_driver_gives_up_on_what_it_cannot_reset(built):
    solution = built("a.java", JAVA % ("", 'System.setProperty("left", "1") == null ? 0 : 1'))

    assert driven(solution, 1) == []


def test_the_cases_of_one_input_to_a_wrapper_start_afresh_too(built):
    for solution in built("a.cpp", CPP), built("a.py", PYTHON), built("a.java", JAVA % ("", "0")):
        result = solution.run(LIMITS, "1 3 0 0\n1 3 0 1\n1 3 0 2\n", "command")

        answers = [json.loads(answer) for answer in result.stdout.split(b"\0")]
        assert answers == [fresh(solution, 1, c0) for c0 in range(3)]


@pytest.mark.parametrize(
    "trick",
    [
        "import math\nif C == 1: math.left = 1\nleft = math.left",
        "import math as m\nother = m\nif C == 1: other.left = 1\nleft = m.left",
        "import builtins\nif C == 1: setattr(builtins, 'left', 1)\nleft = builtins.left",
        "from collections import Counter\nif C == 1: Counter.left = 1\nleft = Counter.left",
        "import os\nif C == 1: os.environ['LEFT'] = '1'\nleft = os.environ['LEFT']",
        "from sys import path\nif C == 1: path.append(1)\nleft = path.index(1)",
        "import re\nif C == 1: re.__dict__['left'] = 1\nleft = re.left",
        "import sys\nif C == 1: sys.setrecursionlimit(9000)\n"
        "deep = lambda n: n and deep(n - 1)\ndeep(3000)",
        "import decimal\nif C == 1: decimal.getcontext().prec = 3\n"
        "assert decimal.getcontext().prec == 3",
    ],
)
def test_a_python_class_cannot_lean_on_what_an_earlier_case_did_to_a_module(tmp_path, trick):
    source = coins(tmp_path, f"{trick}\nreturn list(range(C))")

    report = judge("collect-all-coins", source, "--rows=1", "--cols=1-3", "--keep-going")

    assert [*map(summary, report["failures"])] == ["crashed at 1,2", "crashed at 1,3"]


def test_nor_can_it_reach_a_module_through_a_file_beside_it(tmp_path):
    (tmp_path / "template.py").write_text("import os")
    body = "from template import os\nos.environ.setdefault('LEFT', str(C))\n"
    source = coins(tmp_path, body + "return list(range(int(os.environ['LEFT'])))")

    assert judge("collect-all-coins", source, "--rows=1", "--cols=1-9")["accepted"] == 9


def test_a_file_does_not_outlast_its_case(tmp_path):
    need_sandbox()
    source = coins(tmp_path, "open('/tmp/left', 'x'); return list(range(C))")

    assert judge("collect-all-coins", source, "--rows=1", "--cols=1-5")["accepted"] == 5
