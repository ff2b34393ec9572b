import pytest

from gridproof import registry
from gridproof.judge.options import JudgeOptions
from gridproof.judge.sources import Source


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a\r\n// BEGIN CUT HERE\r\nb\r\n// END CUT HERE\r\nc", "a\n\n\n\nc"),
        ("# CUT begin\nb\n  # CUT end\nc\n//BEGIN CUT HERE\nd\n//END CUT HERE", "\n\n\nc\n\n\n"),
        ("// BEGIN CUT HERE\nnever closed", "// BEGIN CUT HERE\nnever closed"),
        ('s = "// CUT begin"\nb\n// CUT end', 's = "// CUT begin"\nb\n// CUT end'),
    ],
)
def test_marked_regions_are_blanked_and_lines_keep_their_numbers(text, kept):
    assert Source.of("a.cpp", text.encode()).text == kept


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("public class Main {}", "Main.java"),
        ("class A { public class B { char c = '}'; } } public final class C {}", "C.java"),
        ("/* public class A */ class B { public static class C {} }", "solution.java"),
    ],
)
def test_a_java_file_is_named_after_its_public_class_and_never_after_the_upload(text, name):
    assert Source.of("../../x.java", text.encode()).file_name() == name


def test_a_class_in_a_comment_is_none():
    lilypads, text = registry.get("lilypads"), b"struct Lilypads { V traverse(int R); };"

    assert Source.of("a.cpp", text).has_class(lilypads)
    assert not Source.of("a.cpp", b"// " + text).has_class(lilypads)


def test_the_command_line_repeats_the_terms():
    options = JudgeOptions(R=(2, 5), C=(7, 7), keep_going=True, time_limit=0.5)

    whole, one = (options.command_line("p", ["a b.py"], case) for case in (None, {"R": 3, "C": 7}))

    assert whole == "gridproof judge p --rows 2-5 --cols 7 --keep-going --time-limit 0.5 'a b.py'"
    assert one == "gridproof judge p --case 3,7 --time-limit 0.5 'a b.py'"
