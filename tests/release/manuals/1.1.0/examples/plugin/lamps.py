"""A puzzle in one file, with a contest's own formats. Put it on GRIDPROOF_PUZZLE_PATH."""

from itertools import combinations

from gridproof import Impossible, Puzzle, Verdict


def solve(N, K):
    """Light the diagonal, and then more of the cells that have its colour on a chessboard."""
    if K < N:
        return Impossible({"kind": "rows"}, f"Each of the {N} rows needs a lamp of its own.")
    if (N * N + 1) // 2 < K:
        return Impossible({"kind": "pairs"}, "The cells pair up, and a pair holds one lamp.")
    others = [(r, c) for r in range(N) for c in range(r % 2, N, 2) if r != c]
    lit = set(others[: K - N])
    return [int(r == c or (r, c) in lit) for r in range(N) for c in range(N)]


def validate(answer, N, K):
    if len(answer) != N * N:
        return Verdict.reject("wrong_length", f"A {N}×{N} grid needs {N * N} values.")
    for cell, value in enumerate(answer):
        r, c = divmod(cell, N)
        if value not in (0, 1):
            return Verdict.reject("out_of_range", f"Cell {(r, c)} is neither 0 nor 1.", cell)
        if value and ((r > 0 and answer[cell - N]) or (c > 0 and answer[cell - 1])):
            return Verdict.reject("adjacent_lamps", f"The lamp on {(r, c)} has a neighbour.", cell)
    if sum(answer) != K:
        return Verdict.reject("wrong_count", f"There are {sum(answer)} lamps, not {K}.")
    for n in range(N):
        if not any(answer[n * N : (n + 1) * N]) or not any(answer[n::N]):
            return Verdict.reject("dark_line", f"Row {n} or column {n} has no lamp.")
    return Verdict.accept(f"All {K} lamps are well placed.")


def check_certificate(certificate, N, K):
    """A path that snakes through the grid splits it into pairs of neighbours and a last cell."""
    pairs, unpaired = divmod(N * N, 2)
    return {"rows": K < N, "pairs": pairs + unpaired < K}.get(certificate.get("kind"), False)


def search(N, K):
    if N > 3:
        return None
    cells = range(N * N)
    grids = ([int(cell in lit) for cell in cells] for lit in combinations(cells, K))
    return sum(validate(grid, N, K).valid for grid in grids)


def read_input(text):
    count, *numbers = map(int, text.split())
    if not 1 <= count <= 100 or len(numbers) != 2 * count:
        raise ValueError("expected T from 1 to 100, and then N and K for each case")
    return [{"N": numbers[2 * i], "K": numbers[2 * i + 1]} for i in range(count)]


def write_input(cases):
    return f"{len(cases)}\n" + "".join(f"{case['N']} {case['K']}\n" for case in cases)


def read_output(text, cases):
    words, answers = iter(text.split()), []
    for number, case in enumerate(cases, 1):
        if [next(words, ""), next(words, "")] != ["Case", f"#{number}:"]:
            raise ValueError(f"expected 'Case #{number}:'")
        rows = [next(words, "")]
        if rows == ["IMPOSSIBLE"]:
            answers.append([])
            continue
        rows += [next(words, "") for _ in range(case["N"] - 1)]
        if any(len(row) != case["N"] or row.strip(".*") for row in rows):
            raise ValueError(f"case {number} is not {case['N']} rows of as many . and *")
        answers.append([int(mark == "*") for mark in "".join(rows)])
    if next(words, None) is not None:
        raise ValueError("there is more after the last case")
    return answers


def write_output(answers, cases):
    text = ""
    for i, answer in enumerate(answers):
        N, marks = cases[i]["N"], "".join(".*"[value] for value in answer)
        grid = "".join(f"\n{marks[start : start + N]}" for start in range(0, len(marks), N))
        text += f"Case #{i + 1}:{grid or ' IMPOSSIBLE'}\n"
    return text


PUZZLE = Puzzle(
    id="lamps",
    rules=(
        "Put exactly K lamps on an N×N grid, so that every row and every column has a lamp and no "
        "two lamps share a side. The answer is 1 or 0 for each cell, in reading order."
    ),
    parameters=("N", "K"),
    rows=range(1, 21),
    cols=range(1, 21),
    ranges=lambda N: {"K": range(1, N * N + 1)},
    picture="values",
    solve=solve,
    validate=validate,
    check_certificate=check_certificate,
    search=search,
    read_input=read_input,
    write_input=write_input,
    read_output=read_output,
    write_output=write_output,
)
