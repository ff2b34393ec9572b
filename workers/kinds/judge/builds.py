"""The submissions that this worker has built lately, so that it builds each one once."""

import atexit
import hashlib
from collections.abc import Callable

from gridproof.judge.building import Build, build
from gridproof.judge.limits import Limits
from gridproof.judge.submissions import Submission
from gridproof.judge.workspace import Workspace
from gridproof.puzzle import Puzzle

# The judge command has this many jobs open at once.
_KEPT = 16

_kept: dict[bytes, Build] = {}


def built(
    submission: Submission, puzzle: Puzzle, limits: Limits, checkpoint: Callable[[], None]
) -> Build:
    """Raises a `Fault` if the submission does not build."""
    # With a weaker hash, one upload could be made to stand in for another.
    terms = submission, puzzle.id, puzzle.space.names, puzzle.text, limits
    key = hashlib.sha256(ascii(terms).encode()).digest()
    ready = _kept.pop(key, None)
    if ready and not ready.workspace.folder.exists():  # Systems clear old files out of /tmp.
        ready.workspace.close()
        ready = None
    if ready is None:
        workspace = Workspace(sandboxed=True)
        workspace.checkpoint = checkpoint
        try:
            ready = build(submission, puzzle, workspace, limits)
        except BaseException:
            workspace.close()
            raise
    ready.workspace.checkpoint, _kept[key] = checkpoint, ready
    keep_newest(_KEPT)
    return ready


@atexit.register
def keep_newest(count: int = 0) -> None:
    while len(_kept) > count:
        _kept.pop(next(iter(_kept))).workspace.close()
