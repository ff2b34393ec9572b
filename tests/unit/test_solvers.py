import pytest

import gridproof
from gridproof import Impossible, registry
from gridproof.engine.sweeping import engine_for
from gridproof.space import Run, instance_at, instance_count
from gridproof.topcoder import ClickOnAll, CollectAllCoins, Lilypads
from tests.support.wrong_answers import CLICKS, COINS, PADS

each_puzzle = pytest.mark.parametrize("puzzle", registry.BUILTIN.values(), ids=registry.BUILTIN)

IS_IMPOSSIBLE = {
    COINS: lambda R, C: R % 2 == 0 and C % 2 == 0,
    CLICKS: lambda R, C: R * C > 1 and max(R, C) <= 3,
    PADS: lambda R, C: False,
}
SMALL = [(R, C) for R in range(1, 9) for C in range(1, 9)]


@each_puzzle
def test_every_small_instance_passes_the_plain_validator(puzzle):
    for R, C in SMALL:
        batch = engine_for(puzzle).solve(Run(R, C, 0, instance_count(puzzle, R, C)))
        for index in range(len(batch)):
            params, result = instance_at(puzzle, R, C, index), batch.result(index)
            assert result == puzzle.solve(**params)
            assert isinstance(result, Impossible) == IS_IMPOSSIBLE[puzzle.id](R, C)
            assert isinstance(result, Impossible) or puzzle.validate(result, **params).valid


@each_puzzle
@pytest.mark.parametrize(
    ("R", "C"),
    [(1000, 1000), (999, 1000), (1, 10**6), (10**6, 1), (2, 499_999), (256, 256), (3, 257)],
)
def test_any_shape_up_to_a_million_cells(puzzle, R, C):
    engine, count = engine_for(puzzle), instance_count(puzzle, R, C)
    for index in {0, count // 3, count - 1}:
        run = Run(R, C, index, index + 1)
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
