"""A submission as bytes: a lone source as it is, or several files as a zip archive."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import get_args

from gridproof.errors import InvalidInput
from gridproof.findings.judge import Expectation
from gridproof.judge.languages import is_source, language_of
from gridproof.judge.languages.cpp import HEADERS
from gridproof.judge.limits import MEGABYTE
from gridproof.reading.text import decode

_MOST_BYTES, _MOST_FILES = 16 * MEGABYTE, 200
_SMALL_BYTES = MEGABYTE // 4
_BUILT = (".class", ".o", ".pyc")
_LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")
_COMMENT = r"^[ \t]*+(?://++|#++|/\*++)[ \t]*+"
# A region that is never closed matches to the end, so that no text is scanned twice.
_CUT = re.compile(
    rf"(?ms){_COMMENT}(?:BEGIN CUT HERE|CUT begin)\b.*?"
    rf"(?:({_COMMENT}(?:END CUT HERE|CUT end)\b[^\n]*)|\Z)"
)
_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")  # The second begins an empty archive.


def as_upload(path: Path, name: str | None = None, *, alone: bool = False) -> bytes:
    """Unless it is `alone`, a source comes with the files beside it that it uses, as `name`."""
    try:
        if path.is_dir():
            inside = (file for file in sorted(path.rglob("*")) if _lies_within(file, path))
            named = ((file.relative_to(path).as_posix(), file) for file in inside)
            files = {member: file for member, file in named if is_submitted(member)}
            _require_within_limits(str(path), [file.stat().st_size for file in files.values()])
            contents = {member: _read(file) for member, file in files.items()}
        elif is_zip(path.name):
            return _read(path)
        else:
            contents = _with_neighbours(path, alone)
            if len(contents) == 1 and contents[path.name]:  # A server takes no empty upload.
                return contents[path.name]
            contents[name or path.name] = contents.pop(path.name)
    except OSError as error:
        raise InvalidInput(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for member, data in contents.items():
            archive.writestr(zipfile.ZipInfo(_encodable(member)), data)
    return packed.getvalue()


def files_in(name: str, upload: bytes) -> dict[str, bytes]:
    """The files by their paths. A folder or an archive that only wraps them is left out."""
    if not upload.startswith(_ZIP_SIGNATURES):
        return {PurePath(name).name: upload}
    files = _unpacked(name, upload)
    archives = list(filter(is_zip, files))
    if len(archives) == 1 and not any(map(is_source, files)):
        files = _unpacked(archives[0], files[archives[0]])
    top = os.path.commonpath([path.rpartition("/")[0] for path in files] or [""])
    while f"{top}/__init__.py" in files:  # A Python package is imported by its folder's name.
        top = top.rpartition("/")[0]
    return {path.removeprefix(f"{top}/"): data for path, data in files.items()}


def as_text(upload: bytes) -> str:
    """A lone source as it is, and an archive as its files, each below its name."""
    files = files_in("", upload).items()
    return "\n".join(f"==> {path} <==\n" * bool(path) + decode(data) for path, data in files)


def is_small(name: str, upload: bytes) -> bool:
    """Whether its files are quick to read. This unpacks nothing."""
    if not upload.startswith(_ZIP_SIGNATURES):
        return len(upload) <= _SMALL_BYTES
    with _opened(name, upload) as (_, members):
        is_nested = any(is_zip(member.filename) for member in members)
        return not is_nested and sum(member.file_size for member in members) <= _SMALL_BYTES


def called(name: str, paths: Collection[str]) -> list[str]:
    """The files that someone may mean, who gives more or fewer folders than their paths have."""
    alike = [path for path in paths if path.endswith(f"/{name}") or name.endswith(f"/{path}")]
    return [name] if name in paths else alike


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_submitted(path: str) -> bool:
    """Folders, hidden files and what systems and builds leave behind are no one's work."""
    is_hidden = any(is_litter(part) for part in path.split("/") if part != "..")
    return not (is_hidden or path.endswith(("/", *_BUILT)))


def is_litter(name: str) -> bool:
    return name.startswith(".") or name in _LITTER


def _with_neighbours(path: Path, alone: bool) -> dict[str, bytes]:
    """Only files in the source's own folder, or below it, are within its reach.

    One that is `alone` gets none, except for the headers that a setter's solutions share.
    """
    language, folder = language_of(str(path)), path.parent
    shared = HEADERS if folder.resolve().name in get_args(Expectation) else ()
    contents, unread = {path.name: _read(path)}, [path.name]
    while unread and len(contents) <= _MOST_FILES:
        name = unread.pop()
        text = as_submitted(contents[name])
        for needed in sorted(set(language.needs(text, name, folder)) - contents.keys()):
            is_within_reach = _is_relative(needed) and (needed.endswith(shared) or not alone)
            if is_within_reach and _lies_within(folder / needed, folder):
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


def _require_within_limits(name: str, sizes: Collection[int]) -> None:
    if len(sizes) > _MOST_FILES or sum(sizes) > _MOST_BYTES:
        most = f"{_MOST_FILES} files or {_MOST_BYTES // MEGABYTE} MB"
        raise InvalidInput(f"Cannot read {name!r}. It holds more than {most}.", field="filename")


@contextmanager
def _opened(name: str, data: bytes) -> Iterator[tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]]:
    """An archive, and those of its members that were submitted."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            own, listed = _encodable(PurePath(name).name), archive.infolist()
            members = [m for m in listed if m.filename == own or is_submitted(m.filename)]
            _require_within_limits(name, [member.file_size for member in members])
            yield archive, members
    except InvalidInput:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InvalidInput(f"Cannot read {name!r}. {error}.", field="filename") from None


def _unpacked(name: str, data: bytes) -> dict[str, bytes]:
    files, own = {}, PurePath(name).name
    with _opened(name, data) as (archive, members):
        for member in members:
            # Other methods of compression can expand without bound while they are read.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("Its compression is not the usual one, Deflate")
            path = own if member.filename == _encodable(own) else member.filename
            if not _is_relative(path) or path in files:
                raise ValueError(f"{path[:100]!r} is no path within it, or is there twice")
            with archive.open(member) as file:
                files[path] = file.read(member.file_size)
        if any(str(parent) in files for path in files for parent in PurePath(path).parents):
            raise ValueError("It has a file and a folder of one name")
    return files


def _is_relative(path: str) -> bool:
    parts = path.split("/")
    return len(parts) < 10 and all(
        p not in ("", ".", "..") and len(os.fsencode(p)) < 250 for p in parts
    )


def _encodable(name: str) -> str:
    return name.encode(errors="replace").decode()


def as_submitted(data: bytes) -> str:
    """Blank what editor plug-ins remove before they submit. Every line keeps its number."""
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    return _CUT.sub(lambda cut: "\n" * cut[0].count("\n") if cut[1] else cut[0], text)
