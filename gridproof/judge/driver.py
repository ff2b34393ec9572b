"""The judge's side of the conversation with a driver. `drivers` describes the protocol."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Self

import numpy as np

from gridproof.engine.frames import HEADER, TYPECODES, Frame
from gridproof.judge.limits import MEGABYTE, Fault, Limits
from gridproof.judge.process import Process
from gridproof.judge.referee import Block
from gridproof.judge.workspace import Workspace
from gridproof.puzzle import Puzzle
from gridproof.space import Run, further_ranges, instance_at

_DTYPES = {kind: np.dtype(code) for kind, code in TYPECODES.items()}
_GARBLED = "It garbled the driver's reply, perhaps by writing outside an array."


class Driver:
    """Starts its process when it is needed, and again after killing one that broke a limit."""

    def __init__(self, command: Sequence[str], limits: Limits, workspace: Workspace) -> None:
        self._command, self._limits, self._workspace = command, limits, workspace
        self._process: Process | None = None
        self._running = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def start(self) -> Process:
        if self._process is None:
            process = Process(self._command, self._limits, self._workspace)
            self._process = self._running.enter_context(process)
            if any(_take(process, HEADER.size)):
                raise process.fault("crashed", _GARBLED)
        return self._process

    def answer(self, puzzle: Puzzle, run: Run) -> tuple[list[Block], Fault | None]:
        """Run the instances one after another in one fresh process, as far as it gets.

        A fault need not have struck on the case after the last answer: unsent answers are lost.
        """
        blocks: list[Block] = []
        try:
            process = self.start()
            process.send(_request(puzzle, run))
            status = _receive(process, run, blocks)
        except Fault as fault:
            self._stop()
            return blocks, fault
        complete = status == 0 and sum(map(len, blocks)) == run.instances
        return blocks, None if complete else process.crash(status)

    def _stop(self) -> None:
        self._running.close()
        self._process = None


def _request(puzzle: Puzzle, run: Run) -> bytes:
    fixed = {name: range(n, n + 1) for name, n in instance_at(puzzle, run.R, run.C, 0).items()}
    ranges = (fixed | dict(further_ranges(puzzle, run.R, run.C))).values()
    described = (f"{values.start} {values.step} {len(values)}" for values in ranges)
    return f"{run.start} {run.instances} {len(ranges)} {' '.join(described)}\n".encode()


def _receive(process: Process, run: Run, blocks: list[Block]) -> int:
    """Add to `blocks` until the END frame, and return the status in it."""
    unanswered, allowed_bytes = run.instances, Limits.output_bytes(run.instances * run.cells)
    while True:
        process.begin_case(run.cells)
        kind, count, size = HEADER.unpack(_take(process, HEADER.size))
        if kind == Frame.END:
            return int(size)
        unanswered, allowed_bytes = unanswered - count, allowed_bytes - count * size
        if count < 1 or size < 0 or unanswered < 0:
            raise process.fault("crashed", _GARBLED)
        if allowed_bytes < 0:
            raise process.fault("output_limit", f"It returned {size // MEGABYTE:,} MB of numbers.")
        blocks.append(_decode(process, kind, count, size))


def _decode(process: Process, kind: Frame, count: int, size: int) -> Block:
    payload = _take(process, count * size)
    if kind in _DTYPES and size % _DTYPES[kind].itemsize == 0:
        return np.frombuffer(payload, _DTYPES[kind]).reshape(count, -1)
    if kind == Frame.TEXT:
        return [bytes(payload)]
    if kind == Frame.NOT_A_LIST:
        name = payload.decode(errors="replace")
        raise Fault("malformed", f"It returned a value of type {name}, not a list or a tuple.")
    raise process.fault("crashed", _GARBLED)


def _take(process: Process, size: int) -> bytearray:
    while len(process.stdout) < size:
        if not process.read():
            process.finish()
            raise process.crash(0)
    return process.take(size)
