"""Writing a package again keeps what its setter has edited or added."""

import zipfile
from contextlib import nullcontext

import pytest

from gridproof import registry
from gridproof.errors import InvalidInput
from gridproof.judge.limits import DEFAULT_LIMITS
from gridproof.package.config import draft, kept
from gridproof.package.folder import OUTPUT_VALIDATOR, STATEMENT, PackageFolder, opened
from tests.support.judging import saved


def write(path, files):
    with opened(path) as folder:
        folder.write(files, folder.own)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".json")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_writing_again_loses_no_edit(tmp_path):
    validator = f"{OUTPUT_VALIDATOR}/run"
    files, mine = {STATEMENT: "Draft.", validator: "#!"}, {STATEMENT: "Mine.", "same": "1"}
    write(tmp_path, files | {"old/test": ""})
    saved(tmp_path, mine)
    write(tmp_path, files | {"same": "1"})
    write(tmp_path, files)
    assert contents(tmp_path) == files | mine
    assert not (tmp_path / "old").exists()

    with pytest.raises(InvalidInput, match="same has changes that would be lost"):
        write(tmp_path, files | {"same": "2"})
    folder = PackageFolder(tmp_path)
    saved(tmp_path, {STATEMENT: "Meanwhile."})
    with pytest.raises(InvalidInput, match="was changed during the checks"):
        folder.write(files, folder.own)
    for name, cause in {
        "statement/problem.en.tex": "would be lost",
        "output_validators/other/a.py": "one output validator",
        validator: "would be lost",
    }.items():
        saved(tmp_path, {name: "Mine too."})
        with pytest.raises(InvalidInput, match=cause):
            PackageFolder(tmp_path)
        (tmp_path / name).unlink()
    with pytest.raises(InvalidInput, match="neither an empty folder"):
        PackageFolder(tmp_path / "problem_statement")


def test_a_zip_is_brought_up_to_date_like_a_folder(tmp_path):
    path = tmp_path / "a.zip"
    write(path, {"old": "1"})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("mine", "2")
    write(path, {"new": "3"})
    with zipfile.ZipFile(path) as archive:
        assert sorted(archive.namelist()) == ["generated.json", "mine", "new"]
    path.write_text("No zip.")
    with pytest.raises(InvalidInput, match=r"a\.zip is neither"):
        write(path, {})
    assert contents(tmp_path) == {"a.zip": "No zip."}


def test_a_zip_takes_the_edits_of_the_folder_of_its_name(tmp_path):
    folder, path = tmp_path / "a", tmp_path / "a.zip"
    write(folder, {STATEMENT: "Draft.", "test": "old"})
    saved(folder, {STATEMENT: "Mine."})
    write(path, {STATEMENT: "Draft.", "test": "new"})
    with zipfile.ZipFile(path) as archive:
        assert (archive.read(STATEMENT), archive.read("test")) == (b"Mine.", b"new")
    assert contents(folder) == {STATEMENT: "Mine.", "test": "old"}
    saved(folder, {STATEMENT: "Better."})
    write(path, {STATEMENT: "Draft."})
    with zipfile.ZipFile(path, "a") as archive:
        assert archive.read(STATEMENT) == b"Better."
        archive.writestr("mine", "2")
    with pytest.raises(InvalidInput, match=r"a\.zip has edits that .*a lacks"):
        write(path, {})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("output: 16", "output: 64  # Mine.", None),
        ("memory: 256", "memory: 512", "lacks memory: 256"),
        ("output: 16", "output: 8", "lacks output: 16"),
        ("custom", "default", "lacks validation: custom"),
        ("limits:", "limits:\n  time_limit: 5", "time_limit is 5, not 2"),
        ("limits:", "source: a: b\nlimits:", "line 6"),
        ("limits:", "other:", "lacks memory: 256"),
    ],
)
def test_an_edited_problem_yaml_must_have_what_was_checked(old, new, cause):
    drafted = draft(registry.get("lilypads"), DEFAULT_LIMITS, 128)
    edited = b"\xef\xbb\xbf" + drafted.replace(old, new).replace("\n", "\r\n").encode()
    with pytest.raises(InvalidInput, match=cause) if cause else nullcontext():
        assert kept(edited, drafted, 2) == edited
