"""A folder for one submission, and the one way to run a program on it."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Literal, NamedTuple, Self, TypeAlias

from gridproof.errors import InvalidInput
from gridproof.judge import host, sandbox
from gridproof.judge.limits import MEGABYTE, Limits
from gridproof.judge.process import Launcher, Process, end_of
from gridproof.reading.text import decode
from gridproof.verdict import Verdict

#: In the sandbox, a solution starts no other process. A command may, and has a PATH. A build also
#: runs in the workspace's folder and may write there.
Mode: TypeAlias = Literal["solution", "command", "build"]


class ProcessResult(NamedTuple):
    stdout: bytes
    stderr: str
    """Its end. Of a build it is the beginning, since a compiler's first error matters most."""
    seconds: float
    fault: Verdict | None


class Workspace:
    """Several threads may run programs at once. Closing it removes the folder."""

    def __init__(self, *, sandboxed: bool) -> None:
        self.sandboxed = sandboxed
        #: Called many times a second while a program runs. It raises to end the run.
        self.checkpoint: Callable[[], None] = lambda: None
        self.folder = (
            sandbox.make_folder()
            if sandboxed
            else Path(tempfile.mkdtemp(prefix="gridproof-judge-"))
        )
        #: The folder as its programs see it.
        self.inside = sandbox.FOLDER if sandboxed else self.folder
        self._idle: list[Launcher] = []
        # Its input ends when this process does, so even a judge that is killed leaves no folder.
        self._remover = subprocess.Popen(
            ["/bin/sh", "-c", 'read _; chmod -R u+rwx "$0"; rm -rf "$0"', self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            start_new_session=True,
        )
        try:  # A sandbox that does not work is noticed at once.
            self._idle.append(self._launcher(writable=False))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self._remover.communicate()

    def write(self, files: Mapping[str, str | bytes]) -> None:
        """Bytes, and texts that begin with `#!`, become executable."""
        host.require_room(self.folder)
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            path.chmod(0o755 if isinstance(content, bytes) or content.startswith("#!") else 0o644)
            for parent in path.relative_to(self.folder).parents[:-1]:
                (self.folder / parent).chmod(0o777)  # The sandbox's user may be another than ours.

    def find(self, program: str) -> str | None:
        if not self.sandboxed:
            return shutil.which(program)
        found = shutil.which(program, path=sandbox.search_path())
        return found if found and sandbox.is_visible(Path(found)) else None

    def python(self) -> str:
        """The Python that runs gridproof, or the nearest one that the sandbox shows."""
        if not self.sandboxed:
            return sys.executable
        if found := self.find(f"python3.{sys.version_info.minor}") or self.find("python3"):
            return found
        raise sandbox.Unavailable("its user can reach no python3")

    def run(
        self, command: Sequence[str], limits: Limits, input: bytes = b"", mode: Mode = "solution"
    ) -> ProcessResult:
        """Run a program to its end. As on a contest's judge, its input is a regular file."""
        with ExitStack() as stack:
            files = stdin, stdout, stderr = [stack.enter_context(new_file()) for _ in range(3)]
            os.pwrite(stdin.fileno(), input, 0)
            kills = host.kills_for_memory()
            with self.start(command, limits, files, mode) as process:
                fault = process.watch(limits, self.checkpoint)
                usage = process.stop()
            fault = process.excess(limits, usage) or fault or process.crash()
            host.require_room(self.folder)
            if fault and fault.code == "crashed" and host.kills_for_memory() != kills:
                raise host.HostFault("it ran out of memory, and killed a process")
            said = decode(_read(stderr, MEGABYTE)) if mode == "build" else end_of(stderr)
            return ProcessResult(_read(stdout, limits.output_bytes), said, usage.seconds, fault)

    @contextmanager
    def start(
        self, command: Sequence[str], limits: Limits, files: Sequence[IO[bytes]], mode: Mode
    ) -> Iterator[Process]:
        """Whatever is left of the process is killed at the end."""
        request = self._request(command, limits, mode)
        writable = mode == "build" and self.sandboxed
        try:
            launcher = self._launcher(writable=True) if writable else self._idle.pop()
        except IndexError:
            launcher = self._launcher(writable=False)
        with ExitStack() as cleanup:
            cleanup.callback(launcher.close)
            process = Process(launcher, request, files)
            try:
                yield process
            finally:
                process.stop()
            if process.left_nothing_behind and not writable:
                cleanup.pop_all()
                self._idle.append(launcher)

    def _launcher(self, *, writable: bool) -> Launcher:
        if not self.sandboxed:
            return Launcher([self.python()])
        try:
            return Launcher([*sandbox.command(self.folder, writable=writable), self.python()])
        except OSError as error:
            raise sandbox.Unavailable(str(error)) from None

    def _request(self, command: Sequence[str], limits: Limits, mode: Mode) -> dict[str, object]:
        first = command[0]
        is_ours = first.startswith(str(self.inside)) or (mode == "build" and first.startswith("./"))
        if not (program := first if is_ours else self.find(first)):
            cause = "It is not executable" if Path(first).is_file() else "No such file"
            raise InvalidInput(f"Cannot run {first!r}: {cause}.")
        request: dict[str, object] = {
            "command": [program, *command[1:]],
            "folder": str(self.inside) if mode == "build" else ".",
            "bounds": host.rlimits(limits, sandboxed=self.sandboxed),
        }
        if not self.sandboxed:
            environment = os.environ | {"TMPDIR": str(self.folder)}
            return request | {"environment": environment, "seccomp": ""}
        return request | {
            "environment": {} if mode == "solution" else {"PATH": sandbox.search_path()},
            "seccomp": sandbox.seccomp_filter(allows_children=mode != "solution").hex(),
        }


def require_sandbox() -> None:
    """Raise `InvalidInput`, with the way to install it, unless the sandbox works."""
    Workspace(sandboxed=True).close()


def new_file() -> IO[bytes]:
    """A file without a name, which the sandbox's user can open again, as through /dev/stdin."""
    file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
    os.fchmod(file.fileno(), 0o666)
    return file


def _read(file: IO[bytes], most: int) -> bytes:
    return os.pread(file.fileno(), min(most, os.fstat(file.fileno()).st_size), 0)
