"""Run a command under bubblewrap, where it sees the toolchain, its own folder and nothing else.

The kernel enforces the bounds set here. They are backstops, well above a solution's limits, which
`meter` enforces from outside and turns into verdicts.
"""

import os
import platform
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from gridproof.errors import InvalidInput
from gridproof.judge.limits import DEFAULT_LIMITS, MEGABYTE, Limits
from gridproof.judge.syscalls import MACHINES, seccomp_filter

# The kernel does not bound the number of root's processes, so root starts the sandbox as nobody.
_NOBODY = 65534
_PROCESSES = 64
_OPEN_FILES = 256
_SCRATCH_BYTES = 16 * MEGABYTE
_BUILD_SCRATCH_BYTES = 256 * MEGABYTE
_TOOLCHAIN_FOLDERS = ("bin", "conf", "include", "lib", "lib64", "libexec")
_SYSTEM_FILES = ("bin", "lib", "lib64", "etc/alternatives", "etc/ld.so.cache", "etc/java*")
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--clearenv"),
    *("--uid", str(_NOBODY), "--gid", str(_NOBODY), "--hostname", "sandbox"),
)


def require() -> None:
    """Raise InvalidInput unless a command really runs in the sandbox."""
    if problem := _problem():
        raise InvalidInput(
            f"The sandbox does not work: {problem.rstrip('.')}. It needs Linux, unprivileged user "
            "namespaces, and bubblewrap 0.8 or later. Install it with `apt install bubblewrap` or "
            "`dnf install bubblewrap`. For containers, see docs/judging.md."
        )


def make_folder(parent: Path | None = None) -> Path:
    """A private folder that the sandbox's user owns. Root's TMPDIR may be closed to that user."""
    parent = parent or Path(tempfile.gettempdir())
    folder = tempfile.mkdtemp(prefix="gridproof-judge-", dir=parent if _reaches(parent) else "/tmp")
    if _is_root():
        os.chown(folder, _NOBODY, _NOBODY)
    return Path(folder)


def search_path() -> str:
    """Where programs are found inside the sandbox."""
    return os.pathsep.join(str(prefix / "bin") for prefix in _prefixes())


def shows(path: Path) -> bool:
    return any(path.is_relative_to(visible) for visible in _toolchain())


def start(
    command: Sequence[str], folder: Path, limits: Limits, *, building: bool, **pipes: Any
) -> subprocess.Popen[bytes]:
    """Only a compiler, which is `building`, gets a PATH and may write to `folder`."""
    scratch = _BUILD_SCRATCH_BYTES if building else _SCRATCH_BYTES
    as_nobody = ["setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]
    own = ["--setenv", "PATH", search_path(), "--bind"] if building else ["--ro-bind"]
    bounds = {
        "nproc": _PROCESSES,
        "nofile": _OPEN_FILES,
        "fsize": scratch,
        "core": 0,
        "stack": limits.stack_bytes,
        # This counts what is merely reserved, such as a full stack for each thread.
        "data": (8 * limits.megabytes + 1024) * MEGABYTE,
    }
    with tempfile.TemporaryFile(buffering=0) as seccomp:
        seccomp.write(seccomp_filter(platform.machine()))
        seccomp.seek(0)
        words = [*(as_nobody if _is_root() else ()), shutil.which("bwrap") or "bwrap", *_ISOLATION]
        words += ["--seccomp", str(seccomp.fileno()), "--proc", "/proc"]
        words += ["--size", str(scratch), "--tmpfs", "/tmp", "--chdir", "/tmp", *_mounts()]
        words += [*own, str(folder), str(folder), "--remount-ro", "/"]
        words += ["/usr/bin/prlimit", *(f"--{name}={bound}" for name, bound in bounds.items())]
        return subprocess.Popen(
            [*words, "--", *command], env={}, pass_fds=[seccomp.fileno()], **pipes
        )


def _problem() -> str | None:
    if sys.platform != "linux" or platform.machine() not in MACHINES:
        return f"this is {platform.system()} on {platform.machine()}, not on x86-64 or ARM64"
    if not shutil.which("bwrap"):
        return "bwrap is not on the PATH"
    try:
        folder = make_folder()
        try:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
            pipes["stderr"] = subprocess.STDOUT
            with start(["/bin/echo", "ok"], folder, DEFAULT_LIMITS, building=False, **pipes) as run:
                said = run.communicate()[0].decode(errors="replace").strip()
        finally:
            folder.rmdir()
    except OSError as error:
        return str(error)
    return None if said == "ok" else said or f"bwrap ran nothing, and exited with {run.returncode}"


def _is_root() -> bool:
    return os.geteuid() == 0


def _reaches(folder: Path) -> bool:
    """Whether the sandbox's user can enter `folder`."""
    return not _is_root() or all(
        part.stat().st_mode & stat.S_IXOTH or part.stat().st_uid == _NOBODY
        for part in (folder, *folder.parents)
    )


@cache
def _prefixes() -> list[Path]:
    """Where the toolchain is installed: our own Python, a JDK, and the system's packages."""
    named = (sys.base_prefix, os.environ.get("JAVA_HOME"), "/usr")
    prefixes = dict.fromkeys(Path(name).resolve() for name in named if name)
    return [prefix for prefix in prefixes if prefix.is_dir() and _reaches(prefix)]


@cache
def _toolchain() -> list[Path]:
    paths = [prefix / name for prefix in _prefixes() for name in _TOOLCHAIN_FOLDERS]
    paths += [path for pattern in _SYSTEM_FILES for path in Path("/").glob(pattern)]
    return [path for path in paths if path.exists()]


@cache
def _mounts() -> list[str]:
    # bubblewrap's own /dev has shared memory and terminals, of which a solution could take many.
    words = ["--symlink", "/proc/self/fd", "/dev/fd"]
    for device in ("null", "zero", "random", "urandom"):
        words += ["--dev-bind", f"/dev/{device}", f"/dev/{device}"]
    for number, stream in enumerate(("stdin", "stdout", "stderr")):
        words += ["--symlink", f"/proc/self/fd/{number}", f"/dev/{stream}"]
    for path in _toolchain():
        if path.is_symlink() and shows(path.resolve()):
            words += ["--symlink", str(path.resolve()), str(path)]
        else:
            words += ["--ro-bind", str(path), str(path)]
    # Installed packages are no part of the toolchain. One of them may be gridproof's own solver.
    for prefix in _prefixes():
        for packages in prefix.glob("lib*/python3*/*-packages"):
            words += ["--tmpfs", str(packages), "--remount-ro", str(packages)]
    return words
