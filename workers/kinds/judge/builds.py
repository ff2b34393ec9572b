"""The sources that this worker has built, so that it builds each one once."""

import atexit
import hashlib
import shutil
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache

from cachetools import LRUCache

from gridproof.judge import sandbox
from gridproof.judge.building import Build, build
from gridproof.judge.limits import MEGABYTE, Fault
from gridproof.judge.sources import Source
from gridproof.judge.workspace import Workspace, open_workspace
from gridproof.puzzle import Puzzle

_KEPT_MEGABYTES = 1024


@dataclass
class _Kept:
    workspace: Workspace
    outcome: Build | Fault

    def megabytes(self) -> int:
        sizes = (path.lstat().st_size for path in self.workspace.folder.rglob("*"))
        return min(_KEPT_MEGABYTES, 1 + sum(sizes) // MEGABYTE)


_kept: LRUCache[object, _Kept] = LRUCache(_KEPT_MEGABYTES, getsizeof=_Kept.megabytes)


def built(
    source: Source, puzzle: Puzzle, as_class: bool, checkpoint: Callable[[], None]
) -> tuple[Build, Workspace]:
    """The build, and the sandboxed workspace that it runs in. Raises the Fault of a bad source."""
    # With a weaker hash, one upload could be made to stand in for another.
    digest = hashlib.sha256(source.text.encode()).digest()
    key = (digest, source.name, puzzle.id, puzzle.parameters, as_class)
    kept = _kept.get(key)
    if kept is None or not kept.workspace.folder.exists():
        kept = _kept[key] = _build(source, puzzle, as_class, checkpoint)
    if isinstance(kept.outcome, Fault):
        raise kept.outcome.with_traceback(None)
    return kept.outcome, replace(kept.workspace, checkpoint=checkpoint)


def _build(source: Source, puzzle: Puzzle, as_class: bool, checkpoint: Callable[[], None]) -> _Kept:
    if not _workspace().folder.exists():  # Systems clear old files out of /tmp.
        _workspace.cache_clear()
    parent = _workspace()
    workspace = replace(parent, folder=sandbox.make_folder(parent.folder), checkpoint=checkpoint)
    weakref.finalize(workspace, shutil.rmtree, workspace.folder, ignore_errors=True)
    try:
        return _Kept(workspace, build(source, puzzle, workspace, as_class=as_class))
    except Fault as fault:
        return _Kept(workspace, Fault(fault.code, fault.message, fault.output))


@cache
def _workspace() -> Workspace:
    """It lasts as long as this process, and is removed however the process ends."""
    lifetime = ExitStack()
    atexit.register(lifetime.close)
    return lifetime.enter_context(open_workspace(sandboxed=True))
