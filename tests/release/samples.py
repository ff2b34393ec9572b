"""What goes into a release's store: plug-ins, and requests as arguments of `httpx.post`."""

import io
import zipfile

#: It has a proof on 1×2, no proof on 1×3 and a wrong answer on 2×2. It can hang on 5×5.
COUNT_UP = """
import os, pathlib, time
from gridproof import Impossible, Puzzle, Verdict

def solve(R, C):
    home = pathlib.Path(os.environ["GRIDPROOF_HOME"])
    while (R, C) == (5, 5) and (home / "hang").exists():
        (home / "hanging").touch()
        time.sleep(0.1)
    odd = {(1, 2): Impossible({"cells": 2}, "Two."), (1, 3): Impossible(), (2, 2): [3, 2, 1, 0]}
    return odd.get((R, C), list(range(R * C)))

def validate(answer, R, C):
    return Verdict.accept() if answer == list(range(R * C)) else Verdict.reject("order", "Count.")

PUZZLE = Puzzle(
    id="count-up", rules="Count.", rows=range(1, 6), cols=range(1, 6), numbers_per_move=1,
    solve=solve, validate=validate, check_certificate=lambda proof, R, C: proof == {"cells": R * C},
)
"""

#: Its answers spell out their own parameters, so that one in the wrong place shows.
ECHO = """
from gridproof import Puzzle, Verdict

def solve(**params):
    return [params[name] for name in sorted(params)] + [-(2**40)]

def validate(answer, **params):
    return Verdict.accept() if answer == solve(**params) else Verdict.reject("echo", "Echo.")

PUZZLE = Puzzle(
    id="{}", rules="Echo.", rows=range(1, 4), cols=range(1, 4), numbers_per_move=1,
    solve=solve, validate=validate, {}
)
"""

#: Its range is too large to exhaust, its answers are text, and its "impossible" is only asserted.
DIGITS = """
from gridproof import Impossible, Puzzle, Verdict

def validate(answer, A, N):
    return Verdict.accept() if answer == str(A * N) else Verdict.reject("product", "Multiply.")

PUZZLE = Puzzle(
    id="digits", rules="Write A times N, unless N is odd.", text=True, trust_impossible=True,
    parameters={"A": [-1, 7], "N": range(-(10**30), 10**30)},
    solve=lambda A, N: Impossible() if N % 2 else str(A * N), validate=validate,
)
"""

#: It is no grid and has an `allowed`. Its standard range is exhausted, and (5, 7) is wrong.
PAIRS = """
from gridproof import Impossible, Puzzle, Verdict

def solve(A, B):
    if (A + B) % 2:
        return Impossible({"odd": A + B}, "The sum is odd.")
    return [0] if (A, B) == (5, 7) else [(A + B) // 2, B]

def validate(answer, A, B):
    return Verdict.accept() if answer == [(A + B) // 2, B] else Verdict.reject("mean", "Halve.")

PUZZLE = Puzzle(
    id="pairs", rules="Give the mean, and B.", solve=solve, validate=validate,
    parameters={"A": range(-3, 9), "B": lambda A: range(A, A + 6)}, allowed=lambda A, B: B != 3,
    check_certificate=lambda proof, A, B: proof == {"odd": A + B} and (A + B) % 2 == 1,
)
"""

#: Its range takes many blocks and shards. It can give the other of its two right answers.
ROOTS = """
import os, pathlib
from gridproof import Puzzle, Verdict

def solve(N, K):
    is_other = N < 3 and pathlib.Path(os.environ["GRIDPROOF_HOME"], "other").exists()
    return [-K if is_other else K, N // 1000]

def validate(answer, N, K):
    is_right = [abs(answer[0]), *answer[1:]] == [K, N // 1000]
    return Verdict.accept() if is_right else Verdict.reject("root", "Take a root.")

PUZZLE = Puzzle(
    id="roots", rules="Give a root of K squared, and the thousands in N.", solve=solve,
    validate=validate, parameters={"N": range(10**9), "K": range(1, 4)},
)
"""

#: No search finds its large instances, so its sample falls short.
CUBES = """
from gridproof import Puzzle, Verdict

PUZZLE = Puzzle(
    id="cubes", rules="Repeat B.", parameters={"A": range(10**9), "B": range(10**9)},
    allowed=lambda A, B: pow(A, 3, 10**9 + 7) == B, solve=lambda A, B: [B],
    validate=lambda answer, A, B: Verdict.accept() if answer == [B] else Verdict.reject("b", "B."),
)
"""

_FURTHER = 'ranges=lambda R, C: {"A": range(-R, 2), "B": range(2, 2 * C + 3, 2)}'
PLUGINS = {
    "installed": {
        "count-up": COUNT_UP,
        "starts": ECHO.format("starts", 'parameters=("R", "C", "r0", "c0")'),
    },
    "files": {
        "square": ECHO.format(
            "square", 'parameters=("N", "K"), ranges=lambda N: {"K": range(1, N + 2)}'
        ),
        "further": ECHO.format("further", f'parameters=("R", "C", "A", "B"), {_FURTHER}'),
        "digits": DIGITS,
        "pairs": PAIRS,
        "roots": ROOTS,
        "cubes": CUBES,
    },
}

CLASS_FILE = """name,R,C,answer
Zoë,1,3,0 1 2
Zoë,1,3,2 1 0
Zoë,2,2,{ }
=Bo,1,3,0 2 1
=Bo,1,1,{ }
=Bo,1,2,nonsense
"""

#: Its headings need `column`. It has accounts, a column that is ignored and a row that is skipped.
QUIZ = """Surname,First name,Email address,Time taken,Response 1,Response 2,Response 3
Field,Ada,ada@example.org,4 mins,1,2,0 1
Field,Ada,ada@example.org,5 mins,1,3,0 2 1
Overall average,,,,,,
"""
_QUIZ_COLUMNS = "column=R=Response 1&column=C=Response 2&column=answer=Response 3"

#: It is right on one row, and wrong on most other sizes.
IN_ORDER = """class CollectAllCoins:
    def collect(self, R, C):
        return list(range(R * C))
"""

#: It rounds large products, and the failure is shrunk.
ROUNDS = """class Digits:
    def solve(self, A, N):
        return "IMPOSSIBLE" if N % 2 else str(int(A * float(N)))
"""


def solve(puzzle, **fields):
    return {"url": "/v1/jobs", "json": {"puzzle": puzzle, **fields}}


def audit(puzzle):
    return solve(puzzle, kind="audit", stored=True)


def grade(query="", content=CLASS_FILE, puzzle="collect-all-coins"):
    return {"url": f"/v1/puzzles/{puzzle}/gradings?{query}", "content": content}


def judge(query, content=IN_ORDER, filename="in_order.py", puzzle="collect-all-coins"):
    url = f"/v1/puzzles/{puzzle}/judgings?filename={filename}&{query}"
    return {"url": url, "content": content}


def _zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


_TWO_PROGRAMS = _zipped({"a.py": "print(1)", "b.py": "print(*range(int(input().split()[1])))"})
_ECHOES = ["starts", "square", "further"]

FINISHED = [
    solve("collect-all-coins", R=[1, 3], C=[2, 4], labels={"build": "41"}),
    solve("click-on-all", R=[3, 4], C=[3, 4]),
    solve("lilypads", R=6, C=[6, 7]),
    solve("count-up", R=[1, 2], C=[1, 3]),
    *map(solve, _ECHOES),
    solve("digits", sample=12),
    solve("pairs"),
    solve("roots", where={"N": [0, 3000]}, all=True),
    solve("roots", sample=20, seed=1),
    solve("cubes", sample=10),
    grade(_QUIZ_COLUMNS, content=QUIZ),
    grade(content="A,N,answer\n7,2,14\n-1,4,4\n", puzzle="digits"),
    grade("R=1-2&C=1-3&filename=class.csv"),
    grade(content="R,C,answer\n1,3,0 1 2\n1,2,0 1\n", puzzle="count-up"),
    judge("R=1&C=1-4"),
    judge("R=1-3&C=1-3&keep_going=true"),
    judge("R=1&quick=true"),
    judge("case=2,2"),
    judge("R=1&C=1-90&all=true"),  # only some of its cases get a process of their own
    judge("R=1&C=1-3&main=b.py", content=_TWO_PROGRAMS, filename="two.zip"),
    judge("R=1", content="class CollectAllCoins(:\n", filename="broken.py"),
    judge("sample=60", content=ROUNDS, filename="rounds.py", puzzle="digits"),
]
#: It is sent while the solver gives its other answers, so its report lists differences.
CHANGING = solve("roots", where={"N": [1, 5]}, force=True)
#: It is refused, because its two rows may be two students'. The job is then dismissed.
DISMISSED = grade(content="name,Sippe,R,C,answer\nBo,Ek,1,1,0\nBo,Li,1,2,0 1\n")
_SHORT_ANSWERS = [
    "/v1/puzzles/collect-all-coins/answer?R=17&C=17",  # numbers wider than a byte
    "/v1/puzzles/starts/answer?R=7&C=4&r0=6&c0=1",
    f"/v1/puzzles/digits/answer?A=7&N={-(10**29) - 2}",  # a key past 64 bits, outside the sample
    "/v1/puzzles/roots/answer?N=45000&K=2",  # a later sweep takes it into a block
]
SINGLE_ANSWERS = [
    *_SHORT_ANSWERS,
    "/v1/puzzles/lilypads/answer?R=200&C=100&r0=199&c0=5",  # one block among a size's many
]
STOPPED = {
    "a cancelled sweep": solve("collect-all-coins", R=7, C=[1, 12]),
    "a cancelled judging": judge("R=2-4&C=1-30&keep_going=true"),
}
HALF_DONE = {
    "a half-done sweep": solve("lilypads", R=2, C=[1, 9]),
    "a half-done audit": solve("collect-all-coins", kind="audit", R=[1, 3], C=[2, 5]),
    "a half-done plug-in's sweep": solve("starts", R=1, C=[1, 180], force=True),
    "a half-done range": solve("roots", where={"N": [40_000, 50_000]}),
    "a half-done sample": solve("digits", sample=10, seed=2),
    "a half-done judging": judge("R=1-3&C=1-30&keep_going=true"),
}
HANGING = solve("count-up", R=5, C=[3, 5])
QUEUED = {
    "a queued single answer": solve("lilypads", instance={"R": 9, "C": 4, "r0": 8, "c0": 1}),
    "a queued plug-in's sweep": solve("square", R=4, C=4),
    "a queued range": solve("pairs", where={"A": [0, 4]}, force=True),
    "a queued grading": grade("R=1&C=1-3&name_column=name"),
    "a queued grading by columns": grade(_QUIZ_COLUMNS, content=QUIZ),
    "a queued judging": judge("R=2&C=1-9"),
}
#: These wait for a worker to plan them.
UNPLANNED = {
    "an unplanned sample": solve("digits", sample=8, seed=3, where={"A": [7, 7]}),
    "an unplanned judging": judge("sample=9", ROUNDS, "rounds.py", "digits"),
}
#: These are sent with an Idempotency-Key, and again after the upgrade.
REPEATED = [solve("collect-all-coins", R=1, C=2), grade("C=3&R=1"), judge("R=1&C=2")]
FOLLOW_UPS = {
    "a mend": solve("click-on-all", damaged=True),
    **{f"an audit of {name}": audit(name) for name in ("click-on-all", "collect-all-coins")},
    **{f"an audit of {name}": audit(name) for name in ("lilypads", "count-up", "digits", *_ECHOES)},
    **{f"an audit of {name}": audit(name) for name in ("pairs", "roots", "cubes")},
}
READINGS = [
    "/v1/tokens",
    "/v1/store",
    *_SHORT_ANSWERS,
    "/v1/puzzles/click-on-all/answer?R=3&C=3",  # it is damaged
    "/v1/puzzles/count-up/answer?R=1&C=2",
    "/v1/puzzles/count-up/answer?R=1&C=3",
    "/v1/puzzles/count-up/answer?R=2&C=2",
    "/v1/puzzles/digits/export?partial=true",
    "/v1/puzzles/pairs/export?partial=true",
    "/v1/puzzles/pairs/answer?A=5&B=7",
    "/v1/puzzles/roots/export?where=N=0-5",
    "/v1/puzzles/roots/export?where=N=1990-2010&where=K=2",
    "/v1/puzzles/roots/coverage?where=N=0-3000",
    "/v1/puzzles/count-up/coverage?R=1-2&C=1-3",
    "/v1/puzzles/click-on-all/coverage?R=3-4&C=3-4",
    "/v1/puzzles/collect-all-coins/export?R=1-3&C=2-4",
    *(f"/v1/puzzles/{name}/export" for name in _ECHOES),
]
