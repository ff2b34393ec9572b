"""The judge's side of the conversation with a driver. `drivers` describes the protocol."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import IO

import numpy as np

from gridproof.engine.batch import Numbers
from gridproof.judge.building import Build
from gridproof.judge.limits import MEGABYTE, Limits
from gridproof.judge.workspace import new_file
from gridproof.space import Run, Space

FILE_BYTES, ANSWERS_OFFSET = 16 * MEGABYTE, 2**18
# A request and its last stretch each end at this many cases, so that the file's table holds both.
_MOST_CASES = 4000
# A pipe takes 4,096 bytes in one piece. The rest is room for one more stretch of cases.
_REQUEST_BYTES = 3800
_LONGEST_TURN_SECONDS = 0.25
_NUMBER_TYPES = {1: "u1", 4: "u4", 8: "i8"}


class Answers:
    """What a driver wrote for up to `most` cases. Raises ValueError unless it is well formed.

    The answers are copied to `buffer`, so the solution cannot change one while it is being checked.
    They are valid until the next request.
    """

    def __init__(self, file: IO[bytes], most: int, buffer: Numbers) -> None:
        head = np.frombuffer(os.pread(file.fileno(), 8 + 24 * most, 0), np.int64, 1 + 3 * most)
        self.count = min(max(int(head[0]), 0), most)
        table = head[1 : 1 + 3 * self.count].reshape(-1, 3).T
        self._number_bytes, self._lengths, self.nanoseconds = table
        for size in set(self._number_bytes.tolist()) - {0, 1}:
            lengths = self._lengths[self._number_bytes == size]
            if size not in _NUMBER_TYPES or (lengths % size).any():
                raise ValueError
        # Read as unsigned, a negative length is too large as well.
        if self._lengths.view(np.uint64).max(initial=0) > len(buffer):
            raise ValueError
        self._ends = np.cumsum((self._lengths + 7) & -8)
        total = int(self._ends[-1]) if self.count else 0
        self._data = buffer[:total]
        if os.preadv(file.fileno(), [self._data.data], ANSWERS_OFFSET) < total:
            raise ValueError

    def answer(self, i: int) -> list[int] | bytes:
        numbers = self.matrix(i, i + 1)
        return self._bytes(i, i + 1).tobytes() if numbers is None else numbers[0].tolist()

    def matrix(self, start: int, stop: int) -> Numbers | None:
        """These answers as the rows of one array, if they are alike in type and length."""
        sizes, lengths = self._number_bytes[start:stop], self._lengths[start:stop]
        is_uniform = sizes[0] and (sizes == sizes[0]).all() and (lengths == lengths[0]).all()
        return self._bytes(start, stop).view(_NUMBER_TYPES[sizes[0]]) if is_uniform else None

    def _bytes(self, start: int, stop: int) -> Numbers:
        padded = self._data[self._ends[start - 1] if start else 0 : self._ends[stop - 1]]
        return padded.reshape(stop - start, -1)[:, : self._lengths[start]]


class Driver:
    """One process of a driver. Its answers count only while it stays well within the limits.

    All cases of a request together get half the time of one. The other half is a margin for what a
    fresh process would spend on starting. A case that needs more is left to a process of its own.
    """

    def __init__(self, build: Build, limits: Limits, space: Space) -> None:
        assert build.driver
        self._space, self._workspace, self._spent = space, build.workspace, 0.0
        self._limits = replace(build.with_runtime(limits), seconds=limits.seconds / 2)
        self.has_ended, self.answered = False, 0
        self._buffer = np.empty(FILE_BYTES, np.uint8)  # A new one for each request is slow to map.
        with ExitStack() as opened:
            self._file, self._stderr = (opened.enter_context(new_file()) for _ in range(2))
            self._file.truncate(FILE_BYTES)
            (stdin, self._requests), (self._replies, stdout) = _pipe(opened), _pipe(opened)
            os.set_blocking(self._requests.fileno(), False)
            files = stdin, stdout, self._stderr, self._file
            starting = self._workspace.start(build.driver(limits), self._limits, files, "solution")
            self._process = opened.enter_context(starting)
            stdout.close()
            self.close = opened.pop_all().close

    def answer(self, runs: Sequence[Run]) -> Answers:
        """The answers to the first few instances of these runs. There may be none."""
        asked = self._ask(runs)
        if self._await_reply():
            with suppress(ValueError):
                answers = Answers(self._file, asked, self._buffer)
                self.answered += answers.count
                return answers
        self.has_ended = True
        self._process.stop()
        self._file.truncate(FILE_BYTES)
        return Answers(self._file, 0, self._buffer)

    def _ask(self, runs: Sequence[Run]) -> int:
        """Send a request, and return how many cases it holds."""
        turn = min(self._limits.seconds / 4, _LONGEST_TURN_SECONDS)
        request, asked = f"{turn * 1e9:.0f}", 0
        for count, stretch in _stretches(self._space, runs):
            request, asked = f"{request} {stretch}", asked + count
            if len(request) > _REQUEST_BYTES or asked > _MOST_CASES:
                break
        os.pwrite(self._file.fileno(), bytes(8), 0)
        if self._stderr.tell():
            self._stderr.truncate(self._stderr.seek(0))
        self._requests.write(f"{request}\n".encode())
        return asked

    def _await_reply(self) -> bool:
        """Return whether the driver stayed within its limits, so that its answers count."""
        process, spent = self._process, self._spent
        fault = process.watch(self._limits, self._workspace.checkpoint, self._replies, spent)
        self.has_ended = bool(fault) or not self._replies.read(4096)
        usage = process.usage()
        self.has_ended |= not usage.peak_bytes  # It died before it could be measured.
        usage = process.stop() if self.has_ended else usage
        self._spent = usage.seconds
        # One that was stopped at half the limit may still have answers from before the slow case.
        limits = replace(self._limits, seconds=self._limits.seconds * (1.5 if fault else 1))
        return not process.excess(limits, usage, spent)


def _stretches(space: Space, runs: Sequence[Run]) -> Iterator[tuple[int, str]]:
    """The count of each stretch of cases, and its part of a request."""
    for run in runs:
        (*earlier, last), place = space.axes(run)
        left = run.instances
        while left:
            rest, offset = divmod(place, len(last))
            count = min(left, len(last) - offset, _MOST_CASES) if last.step == 1 else 1
            words = str(last[offset])
            for axis in reversed(earlier):
                rest, offset = divmod(rest, len(axis))
                words = f"{axis[offset]} {words}"
            yield count, f"{count} {words}"
            place, left = place + count, left - count


def _pipe(opened: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    ends = os.fdopen(reading, "rb", buffering=0), os.fdopen(writing, "wb", buffering=0)
    return opened.enter_context(ends[0]), opened.enter_context(ends[1])
