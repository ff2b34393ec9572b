"""Exports: their speed against pyarrow's, and the memory of the command and of the API."""

import resource
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

import psutil
from pyarrow import parquet

from benchmarks.baseline import Reference
from benchmarks.commands import watched
from benchmarks.measuring import Row, empty_stack, in_turns, peak_megabytes, scaled_side, time_row
from tests.support.stack import Stack

_SIDE, _WHOLE_SIDE = scaled_side(30, 6), scaled_side(50, 6)
_RANGE = ("lilypads", f"--rows=1-{_SIDE}", f"--cols=1-{_SIDE}")
_WHOLE = ("lilypads", f"--rows=1-{_WHOLE_SIDE}", f"--cols=1-{_WHOLE_SIDE}")
_TARGETS = {"parquet": "at most 3×", "jsonl": "at most 1.5×"}
_READERS = 200


def against_pyarrow(_: Reference) -> Iterator[Row]:
    """CPU times, of the whole command from its start against the one call that writes the table."""
    with empty_stack() as stack:
        stack.run("precompute", *_RANGE)
        _export_seconds(stack, "parquet")
        table = parquet.read_table(stack.folder / "export.parquet").combine_chunks()

        def write() -> float:
            began, path = time.process_time(), stack.folder / "baseline.parquet"
            parquet.write_table(table, path, compression="zstd", row_group_size=2000)
            return time.process_time() - began

        exports = (partial(_export_seconds, stack, file_format) for file_format in _TARGETS)
        base, *times = in_turns(write, *exports, rounds=3)
        api = psutil.Process(stack.start_api().popen.pid)
        stack.settings["url"] = stack.url

        def with_the_server(file_format: str) -> float:
            before = sum(api.cpu_times()[:2])
            return _export_seconds(stack, file_format) + sum(api.cpu_times()[:2]) - before

        remote = list(map(with_the_server, _TARGETS))
    for (file_format, target), here, there in zip(_TARGETS.items(), times, remote, strict=True):
        work = f"`export` of Lilypads 1..{_SIDE} as {file_format}, CPU time"
        yield time_row(work, here, "pyarrow writing that table", base, target)
        work = f"`export` of that range as {file_format} through a server, CPU time of both"
        yield time_row(work, there, "pyarrow writing that table", base)


def _export_seconds(stack: Stack, file_format: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    stack.run("export", *_RANGE, "-o", f"export.{file_format}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def whole_domain(_: Reference) -> Iterator[Row]:
    with empty_stack() as stack:
        stack.run("precompute", *_WHOLE)
        for file_format in ("jsonl", "csv", "parquet"):
            seconds, peak = watched(stack, "export", *_WHOLE, "--format", file_format)
            work = f"`export` of Lilypads 1..{_WHOLE_SIDE} as {file_format}, peak memory"
            yield Row(work, f"{peak:.0f} MB, in {seconds:.0f} s", target="under 400 MB")


def slow_readers(_: Reference) -> Iterator[Row]:
    """Each line of this export is megabytes long. Readers stall, go away, and come again."""
    with empty_stack() as stack:
        stack.run("precompute", "click-on-all", "--rows", "999", "--cols", "961-999")
        api = stack.start_api()
        for encoding in ("identity", "zstd", "gzip"):
            request = (
                "GET /v1/puzzles/click-on-all/export?R=999&C=961-999 HTTP/1.1\r\n"
                f"Host: localhost\r\nAccept-Encoding: {encoding}\r\n\r\n"
            )
            with ExitStack() as opened:
                readers = [opened.enter_context(socket.socket()) for _reader in range(_READERS)]
                for reader in readers:
                    reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
                    reader.connect(("127.0.0.1", stack.port))
                    reader.sendall(request.encode())
                for reader in readers:
                    reader.recv(2000, socket.MSG_WAITALL if _is_served(reader) else 0)
        peak = peak_megabytes(api.popen.pid)
    work = f"API with {_READERS} stalled exports, abandoned three times over, peak memory"
    yield Row(work, f"{peak:.0f} MB", target="under 300 MB")


def _is_served(reader: socket.socket) -> bool:
    return reader.recv(12, socket.MSG_WAITALL).endswith(b"200")
