"""A small process that starts programs for the judge, one at a time, and sees each to its end.

The judge cannot do that itself. Only a parent learns from the kernel what its child used, and a
child's peak memory starts at the size of its parent. One sandbox can also serve many runs this way.

It runs as a script with nothing but the standard library. In the sandbox it is process 1, which no
solution can kill. For each run, the judge sends a connection and the program's files over stdin.
The connection carries a line of JSON each way. If it closes first, the program is killed, and so
nothing outlives the judge, however that ends.
"""

import ctypes
import fcntl
import json
import mmap
import os
import resource
import select
import signal
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

_SET_DUMPABLE, _SET_SECCOMP, _SET_CHILD_SUBREAPER = 4, 22, 36
_FILTER_MODE = 2
_MOST_FILES = 8
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_CHILDREN = Path(f"/proc/self/task/{os.getpid()}/children")
_libc = ctypes.CDLL(None, use_errno=True)


def main() -> None:
    if sys.platform == "linux":
        _prctl(_SET_DUMPABLE, 0)  # Solutions cannot reach this process through /proc.
        _prctl(_SET_CHILD_SUBREAPER, _CHILDREN.exists())  # Their orphans become our children.
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    child_ended, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGCHLD, lambda *_: None)

    judge, scratch = socket.socket(fileno=0), _state_of_scratch()
    judge.sendall(b".")
    while files := socket.recv_fds(judge, 1, _MOST_FILES)[1]:
        with socket.socket(fileno=files.pop()) as connection, connection.makefile() as lines:
            request = json.loads(lines.readline())
            trouble = mmap.mmap(-1, 200)  # Unlike stderr, the program itself cannot write here.
            if (child := os.fork()) == 0:
                _become(request, files, trouble)
            for file in files:
                os.close(file)
            usage = _await(child, connection, child_ended)
            usage["is_clean"] = _state_of_scratch() == scratch
            usage["trouble"] = trouble[:].rstrip(b"\0").decode()
            connection.sendall(json.dumps(usage).encode() + b"\n")


def _become(request: dict[str, Any], files: list[int], trouble: mmap.mmap) -> NoReturn:
    """Turn this process into the program, whose descriptors from 0 upwards are `files`."""
    try:
        os.setpgid(0, 0)
        for number, file in enumerate([fcntl.fcntl(f, fcntl.F_DUPFD, _MOST_FILES) for f in files]):
            os.dup2(file, number)
        os.closerange(len(files), 8 * _MOST_FILES)
        os.chdir(request["folder"])
        for name, bounds in request["bounds"].items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), bounds)
        if code := bytes.fromhex(request["seccomp"]):
            instructions = ctypes.create_string_buffer(code)
            program = struct.pack("HP", len(code) // 8, ctypes.addressof(instructions))
            _prctl(_SET_SECCOMP, _FILTER_MODE, program)
        # Unlike execve, a shell runs a script that lacks a #! line.
        with suppress(OSError):
            os.execve(request["command"][0], request["command"], request["environment"])
        shell = ["/bin/sh", "-c", 'exec "$@"', "sh", *request["command"]]
        os.execve(shell[0], shell, request["environment"])
    except BaseException as error:
        trouble.write(ascii(error)[: len(trouble)].encode())
    os._exit(127)


def _await(child: int, connection: socket.socket, child_ended: int) -> dict[str, Any]:
    """Wait for the program, kill what is left of it, and add up what the kernel has counted."""
    ended: dict[int, tuple[int, resource.struct_rusage]] = {}
    is_over = False
    with suppress(ChildProcessError):  # Raised once no child is left.
        while True:
            if is_over := is_over or child in ended:
                _kill_all(child)
            pid, status, usage = os.wait4(-1, 0 if is_over else os.WNOHANG)
            if pid:
                ended[pid] = os.waitstatus_to_exitcode(status), usage
            elif child_ended not in select.select([connection.fileno(), child_ended], [], [])[0]:
                os.kill(child, signal.SIGKILL)
                is_over = True
            else:
                os.read(child_ended, 4096)
    return {
        "status": ended[child][0],
        "seconds": sum(usage.ru_utime + usage.ru_stime for _, usage in ended.values()),
        "peak_bytes": _RSS_UNIT * max(usage.ru_maxrss for _, usage in ended.values()),
    }


def _kill_all(group: int) -> None:
    with suppress(OSError):
        os.killpg(group, signal.SIGKILL)
    with suppress(OSError):  # These have left the group.
        for pid in _CHILDREN.read_text().split():
            os.kill(int(pid), signal.SIGKILL)


def _state_of_scratch() -> object:
    """What a program has left in the sandbox's /tmp must not be seen by the next one."""
    scratch = Path("/tmp")
    try:
        return os.getpid() == 1 and (scratch.stat().st_mode, [*scratch.iterdir()])
    except OSError:
        return None


def _prctl(option: int, value: int, pointer: bytes | None = None) -> None:
    if _libc.prctl(option, ctypes.c_ulong(value), pointer, None, None):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


if __name__ == "__main__":
    main()
