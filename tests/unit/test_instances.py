import pytest

import gridproof
from gridproof import registry
from gridproof.domain import Domain
from gridproof.space import parse_range


@pytest.mark.parametrize(
    ("params", "field", "hint"),
    [
        ({"R": 3, "C": 3, "r0": 0}, "c0", "takes R, C, r0, c0"),
        ({"r": 3, "C": 3, "r0": 0, "c0": 0}, "r", "takes R, C, r0, c0"),
        ({"R": 0, "C": 3, "r0": 0, "c0": 0}, "R", "at least 1"),
        ({"R": 3, "C": 4, "r0": 0, "c0": 4}, "c0", "from 0 to 3"),
        ({"R": 3, "C": 4, "r0": -1, "c0": 0}, "r0", "from 0 to 2"),
        ({"R": 3.0, "C": 3, "r0": 0, "c0": 0}, "R", "whole number"),
        ({"R": 3, "C": True, "r0": 0, "c0": 0}, "C", "whole number"),
        ({"R": 1001, "C": 1000, "r0": 0, "c0": 0}, "R", "1,000,000 cells"),
        ({"R": 1, "C": 10**5000, "r0": 0, "c0": 0}, "C", "1,000,000 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_parameter_is_named_with_what_is_allowed(params, field, hint):
    with pytest.raises(gridproof.GridproofError, match=hint) as raised:
        gridproof.solve("lilypads", **params)
    assert raised.value.field == field
    assert isinstance(raised.value, ValueError)


@pytest.mark.parametrize("name", ["click-on-all", "ClickOnAll", "CLICKONALL", "click_on_all"])
def test_a_puzzle_may_be_named_as_topcoder_spells_it(name):
    assert registry.get(name).id == "click-on-all"


def test_an_unknown_puzzle_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"'sudoku'.*collect-all-coins, click-on-all, lilypads"):
        gridproof.solve("sudoku", R=1, C=1)


def test_domains_are_measured_without_being_walked():
    standard = Domain.standard(registry.get("lilypads"))
    assert (standard.instances, standard.steps) == (1_625_625, 1_842_555_625)
    part = Domain.select(registry.get("click-on-all"), {"R": (3, 7), "C": (4, 4)})
    assert (part.instances, part.steps) == (5, 100)


@pytest.mark.parametrize(
    ("text", "bounds"),
    [("7", (7, 7)), ("1-50", (1, 50)), (" 2..3", (2, 3)), ("-9..9", (-9, 9)), ("-3--1", (-3, -1))],
)
def test_ranges_are_read(text, bounds):
    assert parse_range("--rows", text) == bounds


@pytest.mark.parametrize("text", ["", "1-", "1,5", "a", "1-2-3"])
def test_a_bad_range_is_named(text):
    with pytest.raises(ValueError, match="--rows must be"):
        parse_range("--rows", text)
