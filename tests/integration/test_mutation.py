"""`gridproof mutate` finds what a validator lets through."""

import json

import pytest

from gridproof import registry
from gridproof.domain import Domain
from gridproof.package.mutation import is_sound, mutate
from tests.support.plugins import LAMPS, put_on_path

LAMPS_RANGE, ROAD_RANGE = {"N": (3, 4)}, {"A": (-3, -2), "B": (2, 5), "K": (1, 3)}
WEIGHTS_RANGE = {"N": (5, 9), "K": (3, 5)}
LAX_NUMBERS = "[int(word) for word in answer.split() if word[1:].isdigit()]"


@pytest.mark.parametrize(
    ("name", "where", "rule", "lax", "accepted", "crashed"),
    [
        ("lamps", LAMPS_RANGE, "", "", set(), set()),
        ("lamps", LAMPS_RANGE, "len(answer) != N * N", "len(answer) < N * N", {"repeat"}, set()),
        (
            "lamps",
            LAMPS_RANGE,
            "value not in (0, 1)",
            "(0, 1)[value] != value",
            set(),
            {"huge", "out of range"},
        ),
        ("lamps", LAMPS_RANGE, "next(words, None) is not None", "False", {"text"}, set()),
        ("weights", WEIGHTS_RANGE, "", "", set(), set()),
        ("pothole", ROAD_RANGE, "", "", set(), set()),
        (
            "pothole",
            ROAD_RANGE,
            "[int(word) for word in answer.split()]",
            LAX_NUMBERS,
            {"junk"},
            set(),
        ),
        # An answer that stops early is then valid, and shorter than the solver's.
        ("pothole", ROAD_RANGE, "hops)) if A == B", "hops)) if hops", set(), {"drop"}),
    ],
    ids=range(8),
)
def test_mutants_find_a_lax_validator(
    monkeypatch, tmp_path, name, where, rule, lax, accepted, crashed
):
    text = LAMPS.with_stem(name).read_text("utf-8")
    assert rule in text
    put_on_path(monkeypatch, tmp_path, text.replace(rule, lax))
    scores = mutate(Domain.select(registry.get(name), where))
    assert {kind for kind, s in scores.items() if s.accepted and not s.may_be_valid} == accepted
    assert {kind for kind, score in scores.items() if score.crashed} == crashed
    assert is_sound(scores) == (rule == lax)


def test_the_command_shows_what_crashed_with_exact_numbers(embedded):
    text = LAMPS.with_stem("pothole").read_text("utf-8")
    crashes = text.replace("[int(word) for", "[{'+': 1, '-': -1}[word[0]] * int(word[1:]) for")
    (embedded.folder / "pothole.py").write_text(crashes, "utf-8")
    embedded.settings["puzzle_path"] = str(embedded.folder / "pothole.py")
    far = 10**18 - 1
    done = embedded.run("mutate", "pothole", f"--where=A={far}", "--sample=20", "--json", expect=1)
    example = json.loads(done.stdout)["kinds"]["junk"]["examples"][0]
    assert example["params"]["A"] == far
    assert "KeyError: '¿'" in example["crash"]
