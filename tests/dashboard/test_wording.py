"""How pages read numbers and labels, and word the server's messages."""

import json

import pytest

from tests.support.browser import visit


@pytest.fixture(scope="module")
def call(window):
    """`call("core/format", "integer(5)")` evaluates an expression with a module's exports."""
    script = """async ([module, expression]) => {
        const exports = await import(`/static/${module}.js`);
        return Function(...Object.keys(exports), `return ${expression}`)(...Object.values(exports));
    }"""
    with visit(window, tolerate="401") as page:
        page.route("/", lambda route: route.fulfill(content_type="text/html", body="<p>"))
        page.goto("/")
        yield lambda module, expression: page.evaluate(script, [module, expression])


def test_an_integer_is_read_back_from_each_way_in_which_it_is_shown(call):
    shown = {
        10**18: "10¹⁸",
        -2 * 10**9: "-2·10⁹",
        10**18 - 1: "10¹⁸-1",
        1 - 10**18: "-999999999999999999",
        10**18 + 1: "1000000000000000001",
        100_000: "100000",
    }
    for value, text in shown.items():
        assert call("core/format", f"integer({value}n)") == text
        for way in ("integer", "typed"):
            assert call("core/format", f"String(parseInteger({way}({value}n)))") == str(value)
    assert call("core/format", "['10^9+7', '−3', '1,000', '1,00', '5-1'].map(parseInteger)") == [
        *(10**9 + 7, -3, 1000, None, None)
    ]


def test_json_keeps_long_integers_and_leaves_strings_and_fractions_alone(call):
    long = 10**30 + 1
    data = {
        "n": [long, -long, 2**53 + 1, 10**15],
        "x": 0.12345678901234566,
        f'\\"{long}': f"{long}\\",
    }
    text = json.dumps(data, separators=(",", ":"))
    assert call("core/api", f"toJson(parseJson({json.dumps(text)}))") == text


def test_messages_speak_to_someone_in_a_browser(call):
    def explained(message):
        return "".join(call("core/wording", f"explain({json.dumps(message)})"))

    for message, worded in {
        f"A must be from {-(10**18)} to {10**18}, not 0.": "A must be from -10¹⁸ to 10¹⁸, not 0.",
        f"All with N=1-{10**18 - 1}, K={-(10**9)}..{10**9}.": "All with N=1..10¹⁸-1, K=-10⁹..10⁹.",
        "Past 1,000,000 cells (GRIDPROOF_MAX_CELLS).": "Past 1,000,000 cells.",
        "With `--sheet`, choose one.": "With “Sheet”, choose one.",
        "--all tries every one.": "“Never sample” tries every one.",
        "The answer cannot be read: invalid literal for int() with base 10: 'x'": (
            "The answer cannot be read: 'x' is not a whole number."
        ),
    }.items():
        assert explained(message) == worded
    for kept in ("It printed '1 1000000000 10^5 --sheet'.", "x=5-3 at 0.10000000 on 1×2000000"):
        assert explained(kept) == kept


def test_labels_are_parted_by_commas_or_spaces_and_read_back_as_written(call):
    both = [["build", "41"], ["team", "red"]]
    for text in ("build=41 team=red", "build = 41, team=red,", "build=41; team = red"):
        assert call("parts/fields", f"labelsIn({json.dumps(text)})") == both
    for value in ("two words", "a b=c", "a, b", ' "a" ', "x=1", ""):
        label = json.dumps(["note", value])
        assert call("parts/fields", f"labelsIn(writeLabel({label}))") == [["note", value]]
    with pytest.raises(Exception, match="“a” is given two values"):
        call("parts/fields", "labelsIn('a=1 a=2')")
