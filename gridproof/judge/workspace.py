"""What the processes of one run share, and the promise that none of them outlives it."""

import os
import resource
import secrets
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from gridproof.judge import reaper


@dataclass(frozen=True)
class Workspace:
    folder: Path
    environment: dict[str, str]
    cleanup: ExitStack  # for processes that outlive a task
    cancelled: threading.Event = field(default_factory=threading.Event)


@contextmanager
def open_workspace() -> Iterator[Workspace]:
    # Inherited by the solution, whose every crash would otherwise leave a core file.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    folder, mark = tempfile.mkdtemp(prefix="gridproof-judge-"), secrets.token_hex(16)
    with (
        subprocess.Popen(
            [sys.executable, "-P", "-m", reaper.__name__, mark, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        ),
        ExitStack() as cleanup,
    ):
        yield Workspace(Path(folder), os.environ | {reaper.MARK: mark, "TMPDIR": folder}, cleanup)
