"""Where and how the processes of a judging start, and the promise that none outlives it."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import Any

from gridproof.errors import InvalidInput
from gridproof.judge import reaper, sandbox
from gridproof.judge.limits import Limits


@dataclass(frozen=True)
class Workspace:
    folder: Path
    sandboxed: bool
    mark: str
    checkpoint: Callable[[], None] = lambda: None
    """Called many times a second while a process runs. It raises to end the judging."""

    def find(self, program: str) -> str | None:
        return shutil.which(program, path=sandbox.search_path() if self.sandboxed else None)

    def start(
        self, command: Sequence[str], limits: Limits, *, building: bool = False
    ) -> subprocess.Popen[bytes]:
        """The process leads a session of its own, by which its descendants are known."""
        pipes: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        pipes |= {"bufsize": 0, "start_new_session": True}
        if not (program := self.find(command[0])):
            cause = "It is not executable" if Path(command[0]).is_file() else "No such file"
            raise InvalidInput(f"Cannot run {command[0]!r}: {cause}.")
        if self.sandboxed:
            command = [program, *command[1:]]
            return sandbox.start(command, self.folder, limits, building=building, **pipes)
        # The room for a stack is laid out when a program starts, so a shell sets its size before.
        script = f'ulimit -c 0; ulimit -s {limits.stack_bytes // 1024}; exec "$@"'
        environment = os.environ | {reaper.MARK: self.mark, "TMPDIR": str(self.folder)}
        return subprocess.Popen(["/bin/sh", "-c", script, "sh", *command], env=environment, **pipes)


@contextmanager
def open_workspace(*, sandboxed: bool = False) -> Iterator[Workspace]:
    if sandboxed:
        sandbox.require()
    folder = (
        sandbox.make_folder() if sandboxed else Path(tempfile.mkdtemp(prefix="gridproof-judge-"))
    )
    mark = secrets.token_hex(16)
    with subprocess.Popen(
        [sys.executable, "-P", "-m", reaper.__name__, mark, folder],
        stdin=PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ):
        yield Workspace(folder, sandboxed, mark)
