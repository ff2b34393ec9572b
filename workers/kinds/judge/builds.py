"""The submissions that this worker has built lately, so that it builds each job's only once."""

import atexit
from collections.abc import Callable, Hashable

from gridproof.judge.building import Build
from gridproof.judge.workspace import Workspace

# The judge command has this many jobs open at once.
_KEPT = 16

_kept: dict[Hashable, Build] = {}


def built(key: Hashable, build_in: Callable[[Workspace], Build]) -> Build:
    ready = _kept.pop(key, None)
    if ready and not ready.workspace.folder.exists():  # Systems clear old files out of /tmp.
        ready.workspace.close()
        ready = None
    if ready is None:
        workspace = Workspace(sandboxed=True)
        try:
            ready = build_in(workspace)
        except BaseException:
            workspace.close()
            raise
    _kept[key] = ready
    keep_newest(_KEPT)
    return ready


@atexit.register
def keep_newest(count: int = 0) -> None:
    while len(_kept) > count:
        _kept.pop(next(iter(_kept))).workspace.close()
