"""Write a package's files again and again, without losing what someone has edited or added."""

import hashlib
import json
import re
from pathlib import Path

from gridproof.errors import InvalidInput

#: These two are drafts, so an edited one is kept.
STATEMENT, SETTINGS = "statement/problem.en.tex", "problem.yaml"

_MANIFEST = "generated.json"
#: The lines of problem.yaml on which the submissions' verdicts depend.
_CHECKED_SETTING = re.compile(
    r"^ *((?:problem_format_version|time_limit|memory|output|code): *[^\s#]+)", re.MULTILINE
)


class PackageFolder:
    """Raises at once if writing into `path` would destroy someone's work."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._written = self._read_manifest()
        edited = [name for name in self._written if self._is_edited(name)]
        self._refuse([name for name in edited if name not in (STATEMENT, SETTINGS)])

    def write(self, files: dict[str, str]) -> None:
        kept = [name for name in (STATEMENT, SETTINGS) if self._is_edited(name)]
        self._refuse([name for name in files if name not in kept and self._is_edited(name)])
        if SETTINGS in kept:
            self._require_same_limits(files[SETTINGS])
        for name in self._written.keys() - files.keys():
            stale = self._path / name
            stale.unlink(missing_ok=True)
            for folder in stale.parents[: name.count("/")]:
                if folder.is_dir() and not any(folder.iterdir()):
                    folder.rmdir()
        digests = {name: _digest(text.encode()) for name, text in sorted(files.items())}
        for name, text in (files | {_MANIFEST: json.dumps(digests, indent=2) + "\n"}).items():
            if name not in kept:
                path = self._path / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())
                path.chmod(0o755 if text.startswith("#!") else 0o644)

    def _read_manifest(self) -> dict[str, str]:
        if not self._path.exists() or (self._path.is_dir() and not any(self._path.iterdir())):
            return {}
        try:
            written = dict(json.loads((self._path / _MANIFEST).read_bytes()))
        except (OSError, TypeError, ValueError):
            cause = "is neither an empty folder nor a package that gridproof wrote"
            raise InvalidInput(f"{self._path} {cause}. Choose another.") from None
        inside = self._path.resolve()
        return {n: d for n, d in written.items() if (inside / n).resolve().is_relative_to(inside)}

    def _is_edited(self, name: str) -> bool:
        """Whether the file exists, and is not as gridproof last wrote it."""
        path = self._path / name
        return path.exists() and _digest(path.read_bytes()) != self._written.get(name)

    def _require_same_limits(self, settings: str) -> None:
        path = self._path / SETTINGS
        stated = _CHECKED_SETTING.findall(path.read_text("utf-8", "replace"))
        if missing := [line for line in _CHECKED_SETTING.findall(settings) if line not in stated]:
            raise InvalidInput(
                f"{path} is edited, and lacks what the submissions were checked with: "
                f"{', '.join(missing)}. Put that in it, or give its limits as --time-limit and "
                "--memory-limit, or move it away."
            )

    def _refuse(self, names: list[str]) -> None:
        if names:
            path = self._path / names[0]
            raise InvalidInput(f"{path} has changes that would be lost. Move it away first.")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
