import inspect
import subprocess
import sys
from itertools import pairwise, product
from types import ModuleType

import pytest
import z3

from gridproof import Impossible, registry
from gridproof.engine.sweeping import engine_for
from gridproof.puzzles.route import Leg
from gridproof.space import Run
from proofs import __main__ as command
from proofs import formulas, rules, shortcuts
from proofs.formulas import ProofFailed, example
from proofs.moves import Route
from proofs.prover import Counterexample, prove
from proofs.tracing import Term, formula_of, paths
from tests.support.kernels import whole_size
from tests.support.wrong_answers import CLICKS, COINS, PADS

ON_GRID, ONCE, ALL = "every move is on the grid", "no cell is used twice", "every cell is used"
HEADS, APART = "every coin is taken heads up", "no two clicks in a row touch"
START, STRAIGHT = "the frog begins on its start", "every jump follows a row or a column"
TURNS = "no two jumps in a row go the same way"
MIRRORED = "each line has the rows of the one before, backwards"
EXACT = '"impossible" is claimed exactly where the obstacle is'

#: The plain validator's verdict on a route that uses every cell once, but breaks this claim.
CODES = {
    HEADS: "not_heads",
    APART: "adjacent_click",
    START: "wrong_start",
    STRAIGHT: "not_straight",
    TURNS: "same_direction",
}


def edited(name, old, new):
    """A puzzle's construction with one piece of its source replaced."""
    source = inspect.getsource(registry.get(name).part("construction"))
    assert source.count(old) == 1
    module = ModuleType("edited")
    exec(source.replace(old, new), vars(module))
    return module


def counterexample(name, construction):
    with pytest.raises(Counterexample) as caught:
        list(prove(name, construction))
    return caught.value


def spelled_out(name, construction, params):
    """The answer that a construction gives when it runs on plain integers."""
    cells = [
        (leg.row(line, p), leg.col(line, p))
        for leg in construction.route(**params)
        for line in range(leg.lines)
        for p in range(leg.length)
    ]
    if name == COINS:
        return [r * params["C"] + c for r, c in cells]
    return [number for cell in cells for number in cell]


def test_the_command_proves_every_rule_of_every_puzzle(capsys):
    assert command.main() == 0
    shared = ["every instance falls under a case", EXACT, ON_GRID, ONCE, ALL]
    own = {COINS: [HEADS], CLICKS: [APART], PADS: [START, STRAIGHT, TURNS, MIRRORED]}
    assert capsys.readouterr().out.splitlines() == [
        line
        for name in registry.BUILTIN
        for line in (name, *(f"  proved  {claim}" for claim in shared + own[name]))
    ]


@pytest.mark.parametrize(
    ("name", "old", "new", "claim"),
    [
        (COINS, "line + 1", "line + 2", ON_GRID),
        (COINS, "p > n // 2", "p >= n // 2", ON_GRID),
        (COINS, "line + 1", "line", ONCE),
        (COINS, "Leg(R - 1, C", "Leg(R - 2, C", ALL),
        (COINS, "_even_then_odd(C, p))", "p)", HEADS),
        (COINS, "col=lambda line, p: p)", "col=lambda line, p: C - 1 - p)", HEADS),
        (COINS, "line + 1", "R - 1 - line", HEADS),
        (CLICKS, "Leg(R, C // 2", "Leg(R, (C + 1) // 2", ON_GRID),
        (CLICKS, "2 * p + 1", "2 * p", ONCE),
        (CLICKS, "C - C // 2", "C // 2", ALL),
        (CLICKS, "C >= 4", "C >= 3", APART),
        (CLICKS, "transposed(_odd_then_even(C, R))", "_odd_then_even(R, C)", APART),
        (CLICKS, "if C >= 4", "[::-1] if C >= 4", APART),  # only between the legs
        (PADS, "n - 1 - half", "n - half", ON_GRID),
        (PADS, "rank >= start", "rank > start", ONCE),
        (PADS, "where(p == start, 0, p)", "p", ONCE),
        (PADS, "Leg(C, R", "Leg(C - C // 2, R", ALL),
        (PADS, "columns(C, c0, line)", "columns(C, 0, line)", START),
        (PADS, "where(line % 2 == 0, p, R - 1 - p)", "p", STRAIGHT),
        (PADS, "start == 0, n - 1 - rank", "start == 0, rank + 1", TURNS),
        (PADS, "_zigzag if R == 1 else ", "", TURNS),  # only on a single row
    ],
)
def test_a_broken_construction_gets_a_counterexample_that_the_validator_confirms(
    name, old, new, claim
):
    broken = edited(name, old, new)
    found = counterexample(name, broken)
    verdict = registry.get(name).validate(spelled_out(name, broken, found.params), **found.params)
    assert found.claim == claim
    assert not verdict.valid
    if claim in CODES:
        assert verdict.code == CODES[claim]


def test_a_fault_far_beyond_the_standard_domain_is_found():
    broken = edited(CLICKS, "C >= 4", "C >= 4 or R == 4321")
    found = counterexample(CLICKS, broken)
    assert found.params["R"] == 4321
    answer = spelled_out(CLICKS, broken, found.params)
    assert registry.get(CLICKS).validate(answer, **found.params).code == "adjacent_click"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (COINS, "0 and C", "0 or C"),
        (CLICKS, "1 < max", "0 < max"),
        (CLICKS, "<= 3", "<= 4"),
        (PADS, "return False", "return True"),
        (PADS, "return False", "return R > 50"),
    ],
)
def test_giving_up_on_a_solvable_grid_does_not_escape_the_proof(name, old, new):
    broken, puzzle = edited(name, old, new), registry.get(name)
    found = counterexample(name, broken)
    assert found.claim == EXACT
    assert broken.is_impossible(found.params["R"], found.params["C"])
    assert puzzle.validate(puzzle.solve(**found.params), **found.params).valid


@pytest.mark.parametrize(
    ("name", "old", "new"), [(COINS, "R % 2 == 0 and", "R % 4 == 0 and"), (CLICKS, "<= 3", "<= 2")]
)
def test_answering_an_impossible_grid_does_not_escape_the_proof(name, old, new):
    broken = edited(name, old, new)
    params = counterexample(name, broken).params
    assert not broken.is_impossible(**params)
    assert not registry.get(name).validate(spelled_out(name, broken, params), **params).valid


def test_the_solvers_shortcut_is_not_granted_to_lines_that_all_run_one_way():
    route = Route([Leg(Term(rules.C), Term(rules.R), lambda line, p: p, lambda line, p: line)])
    [claim] = shortcuts.SHORTCUTS[PADS](route)
    assert example(claim.given, z3.Not(claim.then)) is not None


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("2 * p + 1", "2 * p + 1 if p else 1", "may branch on the size only"),
        ("2 * p + 1", "2 * p + 1 if C > line else 1", "may branch on the size only"),
        ("2 * p + 1", "(2 * p + 1) % C", "positive constant"),
        ("2 * p + 1", "(-4 * p - 2) // -2", "positive constant"),
    ],
)
def test_what_the_proof_would_misread_is_refused(old, new, reason):
    with pytest.raises(ProofFailed, match=reason):
        list(prove(CLICKS, edited(CLICKS, old, new)))


@pytest.mark.parametrize("given", [z3.BoolVal(False), rules.R < 1000], ids=["never", "small"])
def test_a_claim_that_applies_to_no_large_grid_is_not_a_proof(monkeypatch, given):
    empty = rules.Claim("all is well", given, z3.BoolVal(True))
    monkeypatch.setitem(shortcuts.SHORTCUTS, CLICKS, lambda route: [empty])
    with pytest.raises(ProofFailed, match="That all is well is true only because"):
        list(prove(CLICKS, registry.get(CLICKS).part("construction")))


def test_a_question_that_z3_leaves_open_fails_the_command(monkeypatch, capsys):
    x, y, z = z3.Ints("x y z")
    cubes = rules.Claim("33 is no sum of cubes", x * x * x + y * y * y + z * z * z == 33, False)
    monkeypatch.setattr(registry, "BUILTIN", {CLICKS: registry.get(CLICKS)})
    monkeypatch.setitem(shortcuts.SHORTCUTS, CLICKS, lambda route: [cubes])
    monkeypatch.setattr(formulas, "TIMEOUT_SECONDS", 0.2)
    assert command.main() == 1
    assert "FAILED  Z3 could not decide" in capsys.readouterr().out


def test_terms_compute_and_branch_as_integers_do():
    def function(a, b):
        compared = (a < b) + 2 * (a <= b) + 4 * (a == b) + (a != b) * 8 + (a > b) * a + (b >= 1)
        return 3 - a // 2 + b % 3 if a > 0 or not b else compared - max(a, b)

    a, b = z3.Ints("a b")
    cases = list(paths(z3.BoolVal(True), lambda path: function(Term(a, path), Term(b, path))))
    for x, y in product(range(-4, 5), repeat=2):
        values = (a, z3.IntVal(x)), (b, z3.IntVal(y))
        results = [
            z3.simplify(z3.substitute(formula_of(result), *values)).as_long()
            for condition, result in cases
            if z3.is_true(z3.simplify(z3.substitute(condition, *values)))
        ]
        assert results == [function(x, y)]


def test_moves_follow_each_other_across_lines_and_empty_legs():
    shapes = [(0, 3), (2, 2), (2, 0), (1, 1)]
    route = Route([Leg(*shape, lambda line, p: line, lambda line, p: p) for shape in shapes])
    a, b = route.move(), route.move()

    def all_values(fact, *moves):
        names, found = [n for move in moves for n in (move.leg, move.line, move.position)], []
        while (model := example(fact)) is not None:
            found.append(tuple(model.eval(name, True).as_long() for name in names))
            fact = z3.And(fact, z3.Or([n != v for n, v in zip(names, found[-1], strict=True)]))
        return sorted(found)

    made = [(1, 0, 0), (1, 0, 1), (1, 1, 0), (1, 1, 1), (3, 0, 0)]
    assert all_values(a.is_made, a) == made
    assert all_values(route.starts_with(a), a) == made[:1]
    assert all_values(route.has_in_a_row(a, b), a, b) == [x + y for x, y in pairwise(made)]


@pytest.mark.parametrize("puzzle", registry.BUILTIN.values(), ids=registry.BUILTIN)
def test_the_solver_gives_the_route_that_is_proved(puzzle):
    construction, engine = puzzle.part("construction"), engine_for(puzzle)
    runs = [whole_size(puzzle, R, C) for R, C in product(range(1, 8), repeat=2)]
    for R, C in [(2, 16_385), (33_001, 1), (1, 16_385), (257, 131)]:  # evaluated in several pieces
        start = whole_size(puzzle, R, C).instances // 3
        runs.append(Run((R, C), start, start + 1))
    if puzzle.id == PADS:
        runs += [Run((5, 7), 4, stop) for stop in (6, 9, 11, 30)]  # from the middle of a row
    for run in runs:
        batch = engine.solve(run)
        for i, number in enumerate(run.numbers):
            params = puzzle.space.instance_at((*run.group, number))
            if construction.is_impossible(*run.group):
                assert isinstance(batch.result(i), Impossible)
            else:
                assert batch.result(i) == spelled_out(puzzle.id, construction, params)


def test_a_construction_needs_neither_numpy_nor_z3():
    program = (
        "import sys; from gridproof import registry\n"
        "for puzzle in registry.BUILTIN.values(): puzzle.part('construction').is_impossible(2, 2)\n"
        "assert not {'numpy', 'z3'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
