"""Every installed puzzle, without letting a plug-in that hangs on import hold up the list."""

import threading
import time

from gridproof import registry
from gridproof.errors import GridproofError
from gridproof.puzzle import Puzzle

_PATIENCE_SECONDS = 3


class Catalogue:
    """Each question also looks again in the background, for edits and for imports that failed."""

    def __init__(self) -> None:
        self._found: dict[str, Puzzle | str] = dict(registry.BUILTIN)
        #: For each plug-in, the latest thread that asked for it, and until when to wait for that.
        self._loaders: dict[str, tuple[threading.Thread, float]] = {}
        self._lock = threading.Lock()
        self._look(wait=False)

    def loaded(self) -> list[Puzzle]:
        """The puzzles that are ready now. It never waits for a plug-in."""
        return [found for found in self._look(wait=False).values() if isinstance(found, Puzzle)]

    def available(self) -> list[Puzzle]:
        """The same, after giving an import that has just begun a few seconds to finish."""
        return [found for found in self._look(wait=True).values() if isinstance(found, Puzzle)]

    def unavailable(self) -> dict[str, str]:
        """The reason, by id."""
        return {name: why for name, why in self._look(wait=True).items() if isinstance(why, str)}

    def _look(self, wait: bool) -> dict[str, Puzzle | str]:
        ids = registry.ids()
        with self._lock:
            loaders = [self._loader(name) for name in ids if name not in registry.BUILTIN]
        for thread, deadline in loaders if wait else ():
            thread.join(deadline - time.monotonic())
        return {n: self._found.get(n, f"The plug-in {n} is still loading.") for n in ids}

    def _loader(self, name: str) -> tuple[threading.Thread, float]:
        if name not in self._loaders or not self._loaders[name][0].is_alive():
            thread = threading.Thread(target=self._load, args=(name,), daemon=True)
            thread.start()
            self._loaders[name] = thread, time.monotonic() + _PATIENCE_SECONDS
        return self._loaders[name]

    def _load(self, name: str) -> None:
        try:
            self._found[name] = registry.get(name)
        except GridproofError as error:
            self._found[name] = str(error)
