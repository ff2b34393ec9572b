import io
import zipfile

import pytest

from gridproof import registry
from gridproof.errors import InvalidInput
from gridproof.judge.languages import JAVA
from gridproof.judge.submissions import Submission

LILYPADS = registry.get("lilypads")


def saved(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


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
    assert Submission.of("a.cpp", text.encode(), LILYPADS).files == {"solution.cpp": kept}


MAIN = "public static void main(String[] a) {}"


@pytest.mark.parametrize(
    ("text", "main_class"),
    [
        (f"class A {{ {MAIN} }} public class Main {{ {MAIN} }}", "Main"),
        ("class A { public class B { char c = '}'; } } public final class C {}", "C"),
        (f"class A {{ {MAIN} }} class Main {{ {MAIN} }} class x {{ {MAIN} }}", "x"),
        (f"class A {{ {MAIN} }} class Main {{ {MAIN} }}", "Main"),
        (f"/* public class A */ class B {{ class C {{ {MAIN} }} }} class D {{ {MAIN} }}", "D"),
        (f"// first\npackage a.b; class A {{ {MAIN} }}", "a.b.A"),
    ],
)
def test_java_runs_the_class_that_a_contest_would(text, main_class):
    submission = Submission.of("../../x.java", text.encode(), LILYPADS)

    assert JAVA.main_class(submission) == main_class
    assert submission.entry == main_class.rpartition(".")[2] + ".java"


@pytest.mark.parametrize(
    ("name", "text", "is_class"),
    [
        ("a.cpp", "struct Lilypads { V traverse(int R); }; int main() {}", True),
        ("a.cpp", "// struct Lilypads { V traverse(int R); };\nint main() {}", False),
        ("a.cpp", "struct Misspelt { V traverse(int R); };", True),
        ("a.java", f"public class Lilypads {{ {MAIN} }}", False),
        ("a.py", "# class Lilypads: traverse()\nprint(7 // 2)", False),
        ("a.py", "from mine import Lilypads", True),
    ],
)
def test_a_source_with_a_main_and_without_the_class_is_a_program(name, text, is_class):
    assert Submission.of(name, text.encode(), LILYPADS).is_class(LILYPADS) == is_class


@pytest.mark.parametrize(
    ("files", "taken"),
    [
        ({"a.py": "import b, os", "b.py": "from c.d import e", "c/d.py": ""}, {"b.py", "c/d.py"}),
        ({"a.cpp": '#include "x/b.h"', "x/b.h": '# include "../c.h"', "c.h": ""}, {"x/b.h", "c.h"}),
        ({"a.java": "class A { B b; }", "B.java": "class B {}", "A.java": ""}, {"B.java"}),
        (
            {"a.java": "class A { int R, C; }", "C.java": "class C {} class A {}", "R.java": ""},
            set(),
        ),
        ({"a.cpp": '#include "../secret.h"\n#include "link.h"', "../secret.h": ""}, set()),
    ],
)
def test_only_the_files_beside_it_that_a_source_uses_come_with_it(tmp_path, files, taken):
    folder = saved(tmp_path / "class", {**files, "other.py": "", "other.h": ""})
    (folder / "link.h").symlink_to(tmp_path / "secret.h")

    submission = Submission.read(folder / next(iter(files)), LILYPADS)

    assert submission.files.keys() - {submission.entry} == taken


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"../a.py": ""}), "no path within it"),
        (zipped({"/a.py": ""}), "no path within it"),
        (zipped({"a.py": "#" * 17 * 2**20}), "more than 200 files or 16 MB"),
        (zipped({"a.py": "", "a.py/b.py": ""}), "a file and a folder of one name"),
        (zipped({"a.py": "", "b.cpp": ""}), "any of a.py, b.cpp"),
        (zipped({"a.py": ""})[:30], "Cannot read"),
    ],
    ids=["upwards", "absolute", "large", "clash", "mixed", "cut short"],
)
def test_a_bad_archive_is_refused(data, cause):
    with pytest.raises(InvalidInput, match=cause):
        Submission.of("a.zip", data, LILYPADS)
