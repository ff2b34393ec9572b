"""Write a package's files again and again, without losing what the setter has edited or added."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from gridproof.errors import InvalidInput

#: These two are drafts, so an edited one is kept.
DRAFTS = STATEMENT, SETTINGS = "problem_statement/problem.en.tex", "problem.yaml"
INPUT_VALIDATOR, OUTPUT_VALIDATOR = "input_validators/input", "output_validators/output"

_MANIFEST = "generated.json"
_FOREIGN = "is neither an empty folder nor a package that gridproof wrote. Choose another."
_IGNORED = {".git", ".DS_Store", "__pycache__"}


class PackageFolder:
    """Raises at once if writing into `path` would destroy someone's work."""

    def __init__(self, path: Path, shown_as: Path | None = None) -> None:
        self.path, self._shown = path, shown_as or path
        try:
            is_new = not path.exists() or not any(path.iterdir())
            manifest = {} if is_new else json.loads((path / _MANIFEST).read_bytes())
            written = {_place(name): digest for name, digest in dict(manifest).items()}
        except (OSError, TypeError, ValueError):
            raise InvalidInput(f"{self._shown} {_FOREIGN}") from None
        self._present = self._read()
        #: The files that the setter has added or edited, by their place in the new package.
        self.own: dict[str, bytes] = {}
        for name, data in self._present.items():
            place, folder = _place(name), _place(name).rpartition("/")[0]
            if name == _MANIFEST or _digest(data) == written.get(place):
                continue
            if (place in written and place not in DRAFTS) or self.own.get(place, data) != data:
                raise self._would_lose(name)
            if folder.startswith("output_validators") and folder != OUTPUT_VALIDATOR:
                raise InvalidInput(f"A package has one output validator. Move {name} away.")
            self.own[place] = data

    def write(self, generated: Mapping[str, str | bytes], own: Mapping[str, bytes]) -> None:
        """Nothing is removed until all else is written."""
        files = {n: d.encode() if isinstance(d, str) else d for n, d in sorted(generated.items())}
        if self._read() != self._present:
            raise InvalidInput(f"{self._shown} was changed during the checks. Try again.")
        for name, data in own.items():
            if name not in DRAFTS and files.get(name, data) != data:
                raise self._would_lose(name)
        manifest = {name: _digest(data) for name, data in files.items() if name not in own}
        files |= {**own, _MANIFEST: f"{json.dumps(manifest, indent=2)}\n".encode()}
        for name, data in files.items():
            path = self.path / name
            if data != self._present.get(name):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)  # It may be a link to a file of the setter's.
                path.write_bytes(data)
            if data.startswith(b"#!"):
                path.chmod(0o755)
        for name in self._present.keys() - files.keys():
            (self.path / name).unlink()
            with suppress(OSError):  # The folders go too, up to the first that is not empty.
                for folder in Path(name).parents[:-1]:
                    (self.path / folder).rmdir()

    def mark(self) -> bytes:
        """It changes with any edit of the setter's."""
        return _digest(repr(sorted(self.own.items())).encode()).encode()

    def _read(self) -> dict[str, bytes]:
        paths = (path for path in self.path.rglob("*") if path.is_symlink() or path.is_file())
        names = sorted(path.relative_to(self.path) for path in paths)
        return {str(n): (self.path / n).read_bytes() for n in names if _IGNORED.isdisjoint(n.parts)}

    def _would_lose(self, name: str) -> InvalidInput:
        path = self._shown / name
        return InvalidInput(f"{path} has changes that would be lost. Move it away first.")


@contextmanager
def opened(path: Path) -> Iterator[PackageFolder]:
    """A folder, or a zip archive that is unpacked now and replaced once all has gone well."""
    if path.suffix.lower() != ".zip":
        yield PackageFolder(path)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".gridproof-", dir=path.parent) as scratch:
        unpacked = Path(scratch, "package").absolute()
        try:
            copied = _unpack(path, unpacked)
        except (BadZipFile, IsADirectoryError):
            raise InvalidInput(f"{path} {_FOREIGN}") from None
        folder, twin = PackageFolder(unpacked, path), path.with_suffix("")
        has_twin = (twin / _MANIFEST).exists()
        if has_twin:  # A setter edits the folder, and imports the archive.
            is_kept = folder.own.items() <= PackageFolder(twin).own.items()
            if not is_kept and copied != folder.mark():
                raise InvalidInput(f"{path} has edits that {twin} lacks. Move one of them away.")
            shutil.rmtree(unpacked, ignore_errors=True)
            shutil.copytree(twin, unpacked, ignore=shutil.ignore_patterns(*_IGNORED))
            folder = PackageFolder(unpacked, twin)
        yield folder
        # This lists the folders too, without which DOMjudge skips a submission of several files.
        written = Path(shutil.make_archive(str(unpacked), "zip", unpacked))
        if has_twin:  # Edits that only came from the folder may be replaced the next time.
            with ZipFile(written, "a") as archive:
                archive.comment = PackageFolder(unpacked).mark()
        written.replace(path)


def _unpack(path: Path, folder: Path) -> bytes:
    """Unpack the archive if it exists, and return its comment."""
    if not path.exists():
        return b""
    with ZipFile(path) as archive:
        archive.extractall(folder)
        return archive.comment


def _place(name: str) -> str:
    """Where the legacy format has a file of the later ones, which 2.0.0 and BAPCtools write."""
    name = re.sub("^output_validator/(output/)?", f"{OUTPUT_VALIDATOR}/", name)
    return re.sub("^statement/", "problem_statement/", name)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
