"""What was released may be added to, but not removed or changed."""

import copy
import json

import pytest

from tests.release.surface import RELEASES, SURFACES

PROSE = {"description", "summary", "title", "examples", "info", "tags"}


def facts(value, path=()):
    """Flatten a document. Lists are sets, so that adding to one changes no other fact."""
    if isinstance(value, dict):
        for key, item in value.items():
            if key not in PROSE or path[-1:] == ("properties",):
                yield (*path, key)
                yield from facts(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from facts(
                item, (*path, item.get("name", "*") if isinstance(item, dict) else "*")
            )
    else:
        yield (*path, value)


def breaks(released, current):
    old, new = set(facts(released)), set(facts(current))
    gone = old - new
    newly_required = {
        fact
        for fact in new - old
        if (fact[-3:-1] == ("required", "*") and fact[:-3] in old and is_input(fact, released))
        or (fact[-2:] == ("required", True) and fact[:3] in old)
    }
    return sorted(map(str, gone | newly_required))


def is_input(fact, released):
    """A reply may gain fields that are always there. Request schemas forbid unknown fields."""
    if fact[0] != "components":
        return True
    return released["components"]["schemas"][fact[2]].get("additionalProperties") is False


def released(name, version="1.0.0"):
    return json.loads((RELEASES[version] / f"{name}.json").read_text())


@pytest.mark.parametrize("name", SURFACES)
def test_nothing_released_is_removed_or_changed(name):
    current = json.loads(json.dumps(SURFACES[name]()))
    for version in RELEASES:
        assert breaks(released(name, version), current) == [], version


def schemas(document):
    return document["components"]["schemas"]


@pytest.mark.parametrize(
    ("name", "change", "is_break"),
    [
        ("openapi", lambda d: d["paths"].pop("/v1/workers"), True),
        ("openapi", lambda d: schemas(d)["Job"]["properties"]["done"].update(type="string"), True),
        ("openapi", lambda d: schemas(d)["JobRequest"]["required"].append("R"), True),
        ("openapi", lambda d: schemas(d)["Job"]["required"].append("owner"), False),
        ("openapi", lambda d: d["paths"]["/v1/jobs"]["get"].update(summary="Other words"), False),
        ("cli", lambda d: d["commands"]["precompute"]["options"].pop("--force"), True),
        ("cli", lambda d: d["commands"]["up"]["options"]["--port"].update(default=80), True),
        ("python", lambda d: d["gridproof.Client"]["methods"].pop("wait"), True),
        ("python", lambda d: d["gridproof.solve"]["required"].append("seed"), True),
        ("python", lambda d: d.update({"gridproof.new": {"required": ["x"]}}), False),
    ],
)
def test_the_comparison_tells_a_break_from_an_addition(name, change, is_break):
    changed = copy.deepcopy(released(name))
    change(changed)
    assert bool(breaks(released(name), changed)) == is_break
