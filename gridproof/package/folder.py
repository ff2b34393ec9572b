"""Write a package's files again and again, without losing what someone has edited or added."""

import hashlib
import json
from pathlib import Path

from gridproof.errors import InvalidInput

STATEMENT, SETTINGS = "problem_statement/problem.en.tex", "problem.yaml"

_MANIFEST = "generated.json"


class PackageFolder:
    """Raises at once if writing into `path` would destroy someone's work."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._written = self._read_manifest()
        edited = [name for name in self._written if self._is_foreign(name)]
        self._refuse([name for name in edited if name not in (STATEMENT, SETTINGS)])

    def write(self, files: dict[str, str]) -> None:
        kept = [name for name in (STATEMENT, SETTINGS) if self._is_foreign(name)]
        self._refuse([name for name in files if name not in kept and self._is_foreign(name)])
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

    def _is_foreign(self, name: str) -> bool:
        path = self._path / name
        return path.exists() and _digest(path.read_bytes()) != self._written.get(name)

    def _refuse(self, names: list[str]) -> None:
        if names:
            path = self._path / names[0]
            raise InvalidInput(f"{path} has changes that would be lost. Move it away first.")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
