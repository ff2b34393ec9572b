"""A solution's files, as a contest would have received them."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Self

from gridproof.errors import InvalidInput
from gridproof.judge.languages import HEADERS, JAVA, SCRIPT, SUFFIXES, Call, Language, Program
from gridproof.judge.limits import MEGABYTE
from gridproof.puzzle import Puzzle
from gridproof.reading.text import decode

_MOST_BYTES, _MOST_FILES = 16 * MEGABYTE, 200
_BUILT = (".class", ".o", ".pyc")
_ZIP_SIGNATURE = b"PK\x03\x04"
_CUT_BEGINS = re.compile(r"\s*(//+|#+|/\*+)\s*(BEGIN CUT HERE|CUT begin)\b")
_CUT_ENDS = re.compile(r"\s*(//+|#+|/\*+)\s*(END CUT HERE|CUT end)\b")
_WRAPPERS = Path(__file__).with_name("wrappers")


@dataclass(frozen=True)
class Submission(Program):
    name: str
    """The path or file name by which its author knows it."""
    language: Language

    @classmethod
    def read(cls, path: Path) -> Self:
        """A folder, or a source with the files beside it that it imports or includes."""
        return cls.of(str(path), as_upload(path))

    @classmethod
    def of(cls, name: str, data: bytes) -> Self:
        """One source, or a zip archive whose main file is the one called `name`, if it has that."""
        own = PurePath(name).name
        if data.startswith(_ZIP_SIGNATURE):
            files = {path: _as_submitted(member) for path, member in _unpacked(name, data).items()}
        else:
            files = {own: _as_submitted(data)}
        if own not in files:
            language, entry = _language_and_entry(name, files)
            return cls(files, entry, name, language)
        language, text = language_of(name), files.pop(own)
        entry = language.file_name(text, PurePath(name).stem)
        while entry in files and language is not JAVA:
            entry = f"_{entry}"
        return cls(files | {entry: text}, entry, name, language)

    def is_class(self, puzzle: Puzzle) -> bool:
        """One with neither the Topcoder class nor a `main` is taken for a faulty class."""
        if self.language is SCRIPT:
            return False
        code = self.language.code(self.files[self.entry])
        return bool(self._file_with_class(puzzle)) or not re.search(self.language.main, code)

    def wrapped(self, puzzle: Puzzle) -> Self:
        """The program that calls its class. `wrappers` says what that reads and prints."""
        call, language = Call.of(puzzle), self.language
        own = Program(self.files, self._file_with_class(puzzle) or self.entry)
        program, fields = language.for_wrapper(own, call)
        fields = {
            "CLASS": call.class_name,
            "METHOD": call.method,
            "PARAMETERS": str(len(call.parameters)),
            "TEXT": str(int(puzzle.text)),
        } | fields
        placeholder = re.compile(rf"\bGRIDPROOF_({'|'.join(fields)})\b")
        wrapper = {
            name: placeholder.sub(lambda found: fields[found[1]], (_WRAPPERS / name).read_text())
            for name in language.wrapper
        }
        return replace(self, files={**program.files, **wrapper}, entry=language.wrapper[0])

    def _file_with_class(self, puzzle: Puzzle) -> str | None:
        """In a folder, any file may have the class. A single source must have it itself.

        The files that come with a single source may be other solutions that it builds on.
        """
        call, is_single = Call.of(puzzle), PurePath(self.name).suffix.lower() in SUFFIXES
        codes = {name: self.language.code(text) for name, text in self.files.items()}
        declaration = re.compile(rf"\b(class|struct)\s+{call.class_name}\b")
        found = [name for name, code in codes.items() if declaration.search(code)]
        if not found or not any(re.search(rf"\b{call.method}\s*\(", c) for c in codes.values()):
            return None
        return self.entry if self.entry in found else None if is_single else found[0]


def language_of(name: str) -> Language:
    if language := SUFFIXES.get(PurePath(name).suffix.lower()):
        return language
    raise InvalidInput(
        f"{name!r} is not a .py, .cpp or .java file. To run a program on this machine, put its "
        "command after --, as in: gridproof judge PUZZLE -- ./solution",
        field="filename",
    )


def as_upload(path: Path, name: str | None = None) -> bytes:
    """A lone source as it is, or several files as a zip archive that calls the source `name`."""
    try:
        if path.is_dir():
            inside = (file for file in sorted(path.rglob("*")) if _lies_within(file, path))
            files = {file.relative_to(path).as_posix(): file for file in inside}
            contents = {member: _read(files[member]) for member in filter(_is_submitted, files)}
        elif path.suffix.lower() == ".zip":
            return _read(path)
        else:
            contents = _with_neighbours(path)
            if len(contents) == 1:
                return contents[path.name]
            contents[name or path.name] = contents.pop(path.name)
    except OSError as error:
        raise InvalidInput(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for member, data in contents.items():
            archive.writestr(zipfile.ZipInfo(_encodable(member)), data)
    return packed.getvalue()


def as_text(upload: bytes) -> str:
    """A lone source as it is, and an archive as its files, each below its name."""
    if not upload.startswith(_ZIP_SIGNATURE):
        return decode(upload)
    return "\n".join(
        f"==> {path} <==\n{decode(data)}" for path, data in _unpacked("", upload).items()
    )


def _with_neighbours(path: Path) -> dict[str, bytes]:
    """Only files in the source's own folder, or below it, are within its reach."""
    language, folder = language_of(str(path)), path.parent
    contents, unread = {path.name: _read(path)}, [path.name]
    while unread and len(contents) <= _MOST_FILES:
        name = unread.pop()
        text = _as_submitted(contents[name])
        for needed in sorted(set(language.needs(text, name, folder)) - contents.keys()):
            if _is_relative(needed) and _lies_within(folder / needed, folder):
                data = _read(folder / needed)
                if language.belongs(decode(data), needed, text):
                    contents[needed] = data
                    unread.append(needed)
    return contents


def _lies_within(path: Path, folder: Path) -> bool:
    """A symbolic link must not carry a file from elsewhere into the sandbox."""
    with suppress(OSError, ValueError):
        return path.is_file() and path.resolve().is_relative_to(folder.resolve())
    return False


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        if len(data := file.read(_MOST_BYTES + 1)) > _MOST_BYTES:
            raise InvalidInput(f"{str(path)!r} is larger than {_MOST_BYTES // MEGABYTE} MB.")
    return data


def _unpacked(name: str, data: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            own = _encodable(PurePath(name).name)
            listed = archive.infolist()
            members = [m for m in listed if m.filename == own or _is_submitted(m.filename)]
            if len(members) > _MOST_FILES or sum(m.file_size for m in members) > _MOST_BYTES:
                most = f"{_MOST_FILES} files or {_MOST_BYTES // MEGABYTE} MB"
                raise ValueError(f"It holds more than {most}")
            files = {}
            for member in members:
                # Other methods of compression can expand without bound while they are read.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError("Its compression is not the usual one, Deflate")
                if not _is_relative(member.filename):
                    raise ValueError(f"{member.filename[:100]!r} is no path within it")
                with archive.open(member) as file:
                    path = PurePath(name).name if member.filename == own else member.filename
                    files[path] = file.read(member.file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InvalidInput(f"Cannot read {name!r}. {error}.", field="filename") from None
    if any(str(parent) in files for path in files for parent in PurePath(path).parents):
        raise InvalidInput(f"{name!r} has a file and a folder of one name.", field="filename")
    return files


def _is_submitted(path: str) -> bool:
    """Folders, hidden files and the products of a build are no part of a submission."""
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in path.split("/") if part != "..")
    return not (is_hidden or path.endswith(("/", *_BUILT)))


def _is_relative(path: str) -> bool:
    parts = path.split("/")
    return len(parts) < 10 and all(
        p not in ("", ".", "..") and len(os.fsencode(p)) < 250 for p in parts
    )


def _encodable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _language_and_entry(name: str, files: Mapping[str, str]) -> tuple[Language, str]:
    """A folder's entry is the file called main, or else the first that has a `main`."""
    if "run" in files:
        return SCRIPT, "run"
    sources = sorted(path for path in files if PurePath(path).suffix in SUFFIXES)
    languages = {language_of(path) for path in sources}
    if len(languages) != 1:
        message = f"{name!r} must hold sources in exactly one of C++, Java and Python."
        raise InvalidInput(message, field="filename")
    language = languages.pop()
    return language, min(
        sources,
        key=lambda path: (
            PurePath(path).stem.lower() not in ("main", "__main__"),
            not re.search(language.main, language.code(files[path])),
            path.endswith(HEADERS),
        ),
    )


def _as_submitted(data: bytes) -> str:
    """Blank what editor plug-ins remove before they submit. Every line keeps its number."""
    lines = re.split("\r\n|\r|\n", decode(data))
    begin = None
    for number, line in enumerate(lines):
        if begin is None and _CUT_BEGINS.match(line):
            begin = number
        elif begin is not None and _CUT_ENDS.match(line):
            lines[begin : number + 1] = [""] * (number + 1 - begin)
            begin = None
    return "\n".join(lines)
