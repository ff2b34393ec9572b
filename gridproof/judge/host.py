"""What the machine must have for a verdict to be the solution's own."""

import os
import re
import resource
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from gridproof.errors import GridproofError
from gridproof.judge.limits import MEGABYTE, Limits

# A solution may start 64 threads. The launcher and the solution's first thread count as well.
_THREADS, _OWN_THREADS = 64, 2
_LEAST_FREE_BYTES = 16 * MEGABYTE
_MEMORY_EVENTS = Path("/proc/vmstat")


class HostFault(GridproofError):
    """The machine cannot give a program what its limits promise, so there is no verdict."""

    code = "host_fault"

    def __init__(self, cause: str) -> None:
        super().__init__(f"The machine that judges is at fault: {cause}. Mend that, and retry.")


def rlimits(limits: Limits, *, sandboxed: bool) -> dict[str, tuple[int, int]]:
    """A program's soft and hard limits. The judge's own must not be what stops it."""
    stack = min((limits.stack_megabytes or limits.megabytes) * MEGABYTE, 2**40)
    threads = _THREADS + limits.runtime_threads
    # The kernel counts what is merely reserved, such as a full stack for each thread.
    reserved = (8 * (limits.megabytes + limits.runtime_megabytes) + 1024) * MEGABYTE
    reserved = min(reserved + threads * stack, 2**50)
    # The sandbox sets these, so that they hold even while the judge is not watching.
    bounds = {
        "NPROC": threads + _OWN_THREADS,
        "NOFILE": 256,
        "FSIZE": limits.output_bytes + 1,
        "DATA": reserved,
    }
    needs = bounds | {"AS": reserved, "CPU": int(limits.seconds) + 2, "STACK": stack}
    pairs = {"CORE": (0, 0)}
    for name, needed in needs.items():
        soft, hard = resource.getrlimit(getattr(resource, f"RLIMIT_{name}"))
        if hard != resource.RLIM_INFINITY and hard < needed:
            if sys.platform == "linux" or name != "STACK":
                raise HostFault(f"its hard RLIMIT_{name} is {hard:,}, but must be {needed:,}")
            stack = hard  # macOS never allows more than 64 MB.
        if name == "STACK":  # Solutions like to raise this one, so only the soft limit is set.
            pairs[name] = stack, hard
        elif sandboxed and name in bounds:
            pairs[name] = needed, needed
        elif soft != resource.RLIM_INFINITY:
            pairs[name] = max(soft, needed), hard
    return pairs


def require_room(folder: Path) -> None:
    """A program's files and its output are on the disk, and it would seem to fail without them."""
    for path in (folder.parent, tempfile.gettempdir()):
        disk = os.statvfs(path)
        if disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES or disk.f_files > 0 == disk.f_favail:
            raise HostFault(f"the disk of {path} is full")


def kills_for_memory() -> list[str]:
    """This changes whenever Linux kills a process for lack of memory, in a container too."""
    with suppress(OSError):
        return re.findall(r"oom_kill \d+", _MEMORY_EVENTS.read_text())
    return []
