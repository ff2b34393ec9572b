"""The sandbox: under bubblewrap, a program sees the toolchain, its own folder and nothing else."""

import errno
import os
import platform
import shutil
import stat
import struct
import sys
import tempfile
from functools import cache
from pathlib import Path

from gridproof.errors import InvalidInput
from gridproof.judge.limits import MEGABYTE

#: Where a program finds its own folder.
FOLDER = Path("/submission")

# The kernel does not bound the number of root's processes, so root starts the sandbox as nobody.
_NOBODY = 65534
_TOOLCHAIN_FOLDERS = ("bin", "conf", "include", "lib", "lib64", "libexec")
_SYSTEM_FILES = ("bin", "lib", "lib64", "etc/alternatives", "etc/ld.so.cache", "etc/java*")

# The machines that the seccomp filter knows, with their AUDIT_ARCH codes. Each system call below
# has a number for each of them.
_MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_MMAP, _CLONE, _CLONE3, _FORK, _VFORK = (9, 222), (56, 220), (435, 435), (57, None), (58, None)
_REFUSED = {
    # Processes are measured and killed by session and group, so none may leave them.
    "setsid": (112, 157),
    "setpgid": (109, 154),
    # These hold memory that no process is charged for.
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "mq_open": (240, 180),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "fallocate": (285, 47),
    # These reach beyond the namespaces, or into parts of the kernel that no solution needs.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "ptrace": (101, 117),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
}
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_OFFSET, _MACHINE_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
_FIRST_X32_NUMBER = 0x40000000
_SHARED_AND_ANONYMOUS, _CLONE_THREAD = 0x21, 0x10000


class Unavailable(InvalidInput):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The sandbox does not work: {cause.rstrip('.')}. It needs Linux, unprivileged user "
            "namespaces, and bubblewrap 0.8 or later. Install it with `apt install bubblewrap` or "
            "`dnf install bubblewrap`; for containers, see docs/judging.md. To run code that you "
            "trust as yourself, give the judge or package command --no-sandbox."
        )


def command(folder: Path, *, writable: bool) -> list[str]:
    """The words to put before a command. Only a compiler may write to its `folder`."""
    if sys.platform != "linux" or platform.machine() not in _MACHINES:
        raise Unavailable(f"this is {platform.system()} on {platform.machine()}")
    if not (bwrap := shutil.which("bwrap")):
        raise Unavailable("bwrap is not on the PATH")
    as_nobody = ["/usr/bin/setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]
    return [
        *(as_nobody if _is_root() else ()),
        *(bwrap, "--unshare-all", "--unshare-user", "--disable-userns", "--as-pid-1", "--clearenv"),
        *("--uid", str(_NOBODY), "--gid", str(_NOBODY), "--hostname", "sandbox", "--proc", "/proc"),
        *("--size", str((256 if writable else 16) * MEGABYTE), "--tmpfs", "/tmp"),
        *_mounts(),
        *("--bind" if writable else "--ro-bind", str(folder), str(FOLDER)),
        *("--remount-ro", "/", "--chdir", "/tmp", "--"),
    ]


@cache
def seccomp_filter(*, allows_children: bool) -> bytes:
    """An instruction is an operation, how many to skip if true and if false, and an operand."""
    column = list(_MACHINES).index(platform.machine())
    refuse, allow = (_RETURN, 0, 0, _FAIL_WITH | errno.EPERM), (_RETURN, 0, 0, _ALLOW)
    # The 32-bit interfaces number their calls differently, so they are refused altogether.
    machine = _MACHINES[platform.machine()]
    program = [(_LOAD, 0, 0, _MACHINE_OFFSET), (_IF_EQUAL, 1, 0, machine), refuse]
    program += [(_LOAD, 0, 0, _NUMBER_OFFSET), (_IF_AT_LEAST, 0, 1, _FIRST_X32_NUMBER), refuse]

    def on(call: tuple[int, int | None], *instructions: tuple[int, int, int, int]) -> None:
        if (number := call[column]) is not None:
            program.extend([(_IF_EQUAL, 0, len(instructions), number), *instructions])

    def refuse_flags(call: tuple[int, int], argument: int, mask: int, flags: int) -> None:
        load = (_LOAD, 0, 0, _ARGUMENTS_OFFSET + 8 * argument)
        on(call, load, (_AND, 0, 0, mask), (_IF_EQUAL, 0, 1, flags), refuse, allow)

    for call in _REFUSED.values():
        on(call, refuse)
    # Shared memory stays allocated after it has left the process's resident size.
    refuse_flags(_MMAP, 3, _SHARED_AND_ANONYMOUS, _SHARED_AND_ANONYMOUS)
    if not allows_children:  # The kernel counts threads in full, but not every child.
        on(_FORK, refuse)
        on(_VFORK, refuse)
        refuse_flags(_CLONE, 0, _CLONE_THREAD, 0)
        # A filter cannot read the flags of clone3. On this error, the C library turns to clone.
        on(_CLONE3, (_RETURN, 0, 0, _FAIL_WITH | errno.ENOSYS))
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in [*program, allow])


def make_folder() -> Path:
    """A private folder that the sandbox's user owns. Root's TMPDIR may be closed to that user."""
    parent = Path(tempfile.gettempdir())
    folder = tempfile.mkdtemp(
        prefix="gridproof-judge-", dir=parent if _can_enter(parent) else "/tmp"
    )
    if _is_root():
        os.chown(folder, _NOBODY, _NOBODY)
    return Path(folder)


def search_path() -> str:
    """Where programs are found inside the sandbox."""
    return os.pathsep.join(str(prefix / "bin") for prefix in _prefixes())


def is_visible(path: Path) -> bool:
    return any(path.is_relative_to(visible) for visible in _toolchain())


def _is_root() -> bool:
    return os.geteuid() == 0


def _can_enter(folder: Path) -> bool:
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
    return [prefix for prefix in prefixes if prefix.is_dir() and _can_enter(prefix)]


@cache
def _toolchain() -> list[Path]:
    paths = [prefix / name for prefix in _prefixes() for name in _TOOLCHAIN_FOLDERS]
    paths += [path for pattern in _SYSTEM_FILES for path in Path("/").glob(pattern)]
    return [path for path in paths if path.exists()]


@cache
def _mounts() -> list[str]:
    # bubblewrap's own /dev has shared memory and terminals, of which a solution could take many.
    words = ["--symlink", "/proc/self/fd", "/dev/fd"]
    for device in ("null", "random", "urandom"):
        words += ["--dev-bind", f"/dev/{device}", f"/dev/{device}"]
    # Both read as zeros, but mapping the real /dev/zero would give shared memory.
    words += ["--dev-bind", "/dev/full", "/dev/zero"]
    for number, stream in enumerate(("stdin", "stdout", "stderr")):
        words += ["--symlink", f"/proc/self/fd/{number}", f"/dev/{stream}"]
    for path in _toolchain():
        if path.is_symlink() and is_visible(path.resolve()):
            words += ["--symlink", str(path.resolve()), str(path)]
        else:
            words += ["--ro-bind", str(path), str(path)]
    # Installed packages are no part of the toolchain. One of them may be gridproof's own solver.
    for prefix in _prefixes():
        for packages in prefix.glob("lib*/python3*/*-packages"):
            words += ["--tmpfs", str(packages), "--remount-ro", str(packages)]
    return words
