from itertools import pairwise, product

import pytest

import gridproof
from gridproof import Impossible, registry
from gridproof.engine.sweeping import engine_for
from gridproof.space import Run
from gridproof.topcoder import ClickOnAll, CollectAllCoins, Lilypads
from tests.support.wrong_answers import CLICKS, COINS, PADS

each_puzzle = pytest.mark.parametrize("puzzle", registry.BUILTIN.values(), ids=registry.BUILTIN)

IS_IMPOSSIBLE = {
    COINS: lambda R, C: R % 2 == 0 and C % 2 == 0,
    CLICKS: lambda R, C: R * C > 1 and max(R, C) <= 3,
    PADS: lambda R, C: False,
}
SMALL = [(R, C) for R in range(1, 9) for C in range(1, 9)]


def takes_every_coin_heads_up(answer, R, C):
    heads, left = {(0, 0)}, set(product(range(R), range(C)))
    for r, c in (divmod(coin, C) for coin in answer):
        if (r, c) not in heads & left:
            return False
        left.remove((r, c))
        heads ^= {(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)}
    return not left


def clicks_every_cell_apart(answer, R, C):
    cells = list(zip(answer[::2], answer[1::2], strict=True))
    gaps = [max(abs(r - s), abs(c - d)) for (r, c), (s, d) in pairwise(cells)]
    return sorted(cells) == list(product(range(R), range(C))) and 1 not in gaps


def visits_every_pad_turning(answer, R, C, r0, c0):
    cells = list(zip(answer[::2], answer[1::2], strict=True))
    ways = [((s > r) - (s < r), (d > c) - (d < c)) for (r, c), (s, d) in pairwise(cells)]
    is_tour = sorted(cells) == list(product(range(R), range(C))) and cells[0] == (r0, c0)
    return is_tour and all(0 in way for way in ways) and all(a != b for a, b in pairwise(ways))


#: The rules once more, with none of gridproof's code.
OBEYS_THE_RULES = {
    COINS: takes_every_coin_heads_up,
    CLICKS: clicks_every_cell_apart,
    PADS: visits_every_pad_turning,
}


def instances(name, R, C):
    starts = [{"r0": r, "c0": c} for r, c in product(range(R), range(C))] if name == PADS else [{}]
    return [{"R": R, "C": C} | start for start in starts]


@each_puzzle
def test_every_small_instance_is_solved_by_the_rules_alone_and_in_a_batch(puzzle):
    for R, C in SMALL:
        all_params = instances(puzzle.id, R, C)
        batch = engine_for(puzzle).solve(Run((R, C), 0, len(all_params)))
        for index, params in enumerate(all_params):
            for result in (batch.result(index), puzzle.solve(**params)):
                if IS_IMPOSSIBLE[puzzle.id](R, C):
                    assert isinstance(result, Impossible), params
                else:
                    assert OBEYS_THE_RULES[puzzle.id](list(result), **params), params


@pytest.mark.parametrize(
    ("name", "right", "wrong", "params"),
    [
        (COINS, [0, 1, 2, 3, 5, 4], [0, 1, 2, 3, 4, 5], (2, 3)),
        (CLICKS, [0, 1, 0, 3, 0, 0, 0, 2], [0, 0, 0, 2, 0, 1, 0, 3], (1, 4)),
        (PADS, [0, 0, 0, 2, 0, 1], [0, 0, 0, 1, 0, 2], (1, 3, 0, 0)),
    ],
)
def test_those_rules_tell_right_from_wrong(name, right, wrong, params):
    assert OBEYS_THE_RULES[name](right, *params)
    assert not OBEYS_THE_RULES[name](wrong, *params)


@each_puzzle
@pytest.mark.parametrize(
    ("R", "C"),
    [(1000, 1000), (999, 1000), (1, 10**6), (10**6, 1), (2, 499_999), (256, 256), (3, 257)],
)
def test_any_shape_up_to_a_million_cells(puzzle, R, C):
    engine, count = engine_for(puzzle), R * C if puzzle.id == PADS else 1
    for index in {0, count // 3, count - 1}:
        run = Run((R, C), index, index + 1)
        batch = engine.solve(run)
        assert engine.replay(run, batch) == {}
        assert bool(batch.claims) == IS_IMPOSSIBLE[puzzle.id](R, C)


def test_the_topcoder_classes_keep_their_signatures():
    assert CollectAllCoins().collect(7, 1) == [0, 1, 2, 3, 4, 5, 6]
    assert ClickOnAll().click(2, 2) == []
    answer = Lilypads().traverse(3, 3, 1, 2)
    assert {type(number) for number in answer} == {int}
    assert gridproof.check("Lilypads", answer, R=3, C=3, r0=1, c0=2).valid


@pytest.mark.parametrize("name", [COINS, CLICKS])
def test_no_certificate_fits_a_solvable_grid(name):
    puzzle = registry.get(name)
    for R, C in SMALL:
        forgeries = [
            *({"kind": "touches_all", "cell": [r, c]} for r in range(-1, 9) for c in range(-1, 9)),
            *(
                {"kind": "parity", "pairs": 2 * R * C - R - C + a, "tails": R * C - 1 + b}
                for a in (0, 1)
                for b in (0, 1)
            ),
        ]
        accepted = any(puzzle.check_certificate(forgery, R=R, C=C) for forgery in forgeries)
        assert accepted == IS_IMPOSSIBLE[name](R, C)


@pytest.mark.parametrize(
    ("name", "size", "forgery"),
    [
        (COINS, 2, {"kind": "parity", "pairs": 6, "tails": 3}),
        (COINS, 2, {"kind": "parity", "pairs": 24, "tails": 15}),
        (COINS, 2, {}),
        (CLICKS, 3, {"kind": "touches_all", "cell": [0, 0]}),
        (CLICKS, 3, {"kind": "touches_all", "cell": "11"}),
        (CLICKS, 3, {"kind": "parity", "cell": [1, 1]}),
    ],
)
def test_a_forged_certificate_is_rejected_even_for_an_impossible_grid(name, size, forgery):
    assert not registry.get(name).check_certificate(forgery, R=size, C=size)
