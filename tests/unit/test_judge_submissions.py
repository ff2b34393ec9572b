import os
import re
from pathlib import Path

import pytest

from gridproof import registry
from gridproof.errors import InvalidInput
from gridproof.judge.folders import find_solutions
from gridproof.judge.languages import JAVA
from gridproof.judge.submissions import Submission
from gridproof.judge.uploads import is_small
from tests.support.judging import saved, zipped

LILYPADS = registry.get("lilypads")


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


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_sources_saved_on_windows_are_read(encoding):
    submission = Submission.of("a.py", "x = 1  # déjà vu\r\n".encode(encoding), LILYPADS)

    assert re.fullmatch("x = 1  # d.j. vu\n", submission.files["solution.py"])


@pytest.mark.parametrize(
    ("name", "text"), [("queue.py", "import queue"), ("hw-1.java", "public class Lilypads {}")]
)
def test_a_lone_source_is_the_same_in_a_zipped_folder(name, text):
    bare = Submission.of(name, text.encode(), LILYPADS)

    packed = Submission.of("a.zip", zipped({f"hw/{name}": text}), LILYPADS)

    assert (packed.files, packed.entry, packed.main) == (bare.files, bare.entry, name)


def test_a_main_file_that_was_not_handed_in_is_refused():
    with pytest.raises(InvalidInput, match=r"has no 'b.py', but a.py"):
        Submission.of("a.py", b"print(1)", LILYPADS, "b.py")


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


def test_a_folder_that_is_too_large_is_refused_unread(tmp_path, monkeypatch):
    folder = saved(tmp_path / "student", {"main.py": "", "a.bin": "", "b.bin": ""})
    for data in folder.glob("*.bin"):
        os.truncate(data, 9 * 2**20)
    monkeypatch.setattr(Path, "open", lambda *_: pytest.fail("It was read."))
    with pytest.raises(InvalidInput, match="more than 200 files or 16 MB"):
        Submission.read(folder, LILYPADS)


def test_a_name_that_only_begins_like_litter_is_someones_work(tmp_path):
    names = ["__pycache__2.py", "desktop.ini.py"]
    folder = saved(tmp_path / "class", dict.fromkeys([*names, "desktop.ini", ".a.py"], ""))
    assert [solution.name for solution in find_solutions(folder)] == names


CLASS, PROGRAM = "class Lilypads:\n    def traverse(self): pass", "print(1)"


@pytest.mark.parametrize(
    ("files", "main", "start"),
    [
        ({"a.py": "x = 1", "b.py": PROGRAM, "notes.txt": "print"}, None, "b.py"),
        ({"gen.py": PROGRAM, "Main.cpp": "int main() {}"}, None, "Main.cpp"),
        ({"main.py": PROGRAM, "z.py": CLASS}, None, "z.py"),
        ({"main.py": PROGRAM, "z.py": CLASS}, "main.py", "main.py"),
        ({"old.py": CLASS, "main.py": CLASS}, None, "main.py"),
        ({"a/x.py": PROGRAM, "b/y.py": PROGRAM}, "y.py", "b/y.py"),
        ({"hw/src/a.py": PROGRAM, "hw/src/b.py": PROGRAM}, "hw/src/b.py", "b.py"),
        ({"hw/pack/__init__.py": "", "hw/pack/a.py": CLASS}, None, "pack/a.py"),
        ({"hw/run": "#!/bin/sh", "hw/a.py": PROGRAM, "__MACOSX/hw/._a.py": ""}, None, "run"),
        ({"s/hw.zip": zipped({"hw/A.PY": PROGRAM}), "s/essay.pdf": ""}, None, "A.PY"),
    ],
)
def test_where_an_archive_starts(files, main, start):
    assert Submission.of("a.zip", zipped(files), LILYPADS, main).main == start


@pytest.mark.parametrize(
    ("files", "main", "question"),
    [
        ({"brute.py": PROGRAM, "solution.py": PROGRAM}, None, "any of brute.py, solution.py"),
        ({"a.py": CLASS, "b.py": CLASS, "main.py": PROGRAM}, None, "any of a.py, b.py"),
        ({"main.py": PROGRAM, "main.c": "int main() {}"}, None, "any of main.c, main.py"),
        ({"a.py": PROGRAM, "new.zip": zipped({"a.py": ""})}, None, "any of a.py, new.zip"),
        ({"a.py": PROGRAM, "main.py": PROGRAM}, "b.py", "has no 'b.py', but a.py, main.py"),
    ],
)
def test_what_could_start_in_several_files_is_asked(files, main, question):
    with pytest.raises(InvalidInput, match=f"{question}. Choose one with `--main`"):
        Submission.of("a.zip", zipped(files), LILYPADS, main)


@pytest.mark.parametrize("joint", ["/", "_"], ids=["in folders", "flat"])
@pytest.mark.parametrize("main", [None, "main.py"])
def test_one_students_work_does_not_pass_for_a_whole_download(joint, main):
    files = {
        f"Ann Li_7_assignsubmission_file{joint}main.py": PROGRAM,
        f"Ann Li_7_assignsubmission_onlinetext{joint}onlinetext.html": "",
    }
    assert Submission.of("ann.zip", zipped(files), LILYPADS).main.endswith("main.py")
    files[f"Bo Wu_8_assignsubmission_file{joint}answer.pdf"] = ""
    with pytest.raises(InvalidInput, match="the work of 2 students"):
        Submission.of("class.zip", zipped(files), LILYPADS, main)


@pytest.mark.parametrize(
    ("files", "built"),
    [
        ({"a.cpp": "int main() {}", "b.cpp": "int main() {}", "c.cpp": ""}, ["a.cpp", "c.cpp"]),
        (
            {
                "a.java": f"class Main {{ {MAIN} }}",
                "b.java": f"class Main {{ {MAIN} }}",
                "C.java": f"class C {{ {MAIN} }}",
            },
            ["C.java", "a.java"],
        ),
    ],
)
def test_a_rival_of_the_chosen_file_is_not_built_with_it(files, built):
    submission = Submission.of("a.zip", zipped(files), LILYPADS, next(iter(files)))

    assert submission.language.sources(submission) == built


def test_an_archive_is_small_by_what_it_unpacks_to():
    large = zipped({"a.py": "\n" * 2**23})

    uploads = b"print(1)", zipped({"a.py": PROGRAM}), large, zipped({"a.zip": large})

    assert [is_small("a.zip", upload) for upload in uploads] == [True, True, False, False]
