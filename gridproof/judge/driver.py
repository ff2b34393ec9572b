"""The judge's side of the conversation with a driver. `drivers` describes the protocol."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np

from gridproof.engine.frames import HEADER, TYPECODES, Frame
from gridproof.judge.limits import MEGABYTE, Fault, Limits
from gridproof.judge.process import Process
from gridproof.judge.referee import Block
from gridproof.judge.workspace import Workspace
from gridproof.puzzle import Puzzle
from gridproof.space import Run, further_ranges, instance_at

#: A slow solution is stopped after this long, so that its answers so far can be ruled on.
TURN_SECONDS = 1

_DTYPES = {kind: np.dtype(code) for kind, code in TYPECODES.items()}
_GARBLED = "It garbled the driver's reply, perhaps by writing outside an array."
_LONGEST_TYPE_NAME = 100


@dataclass
class Reply:
    """The answers to the first `count` instances of a run."""

    blocks: list[Block] = field(default_factory=list)
    count: int = 0
    fault: Fault | None = None
    """It need not have struck on the case after the last answer, since unsent answers are lost."""
    slowest: int = 0
    """The position of the case that took longest, by the driver's word. No verdict rests on it."""
    seconds: float = 0


class Driver:
    """Starts its process when it is needed, and again after killing one that broke a limit."""

    def __init__(self, command: Sequence[str], limits: Limits, workspace: Workspace) -> None:
        self._command, self._limits, self._workspace = command, limits, workspace
        self._process: Process | None = None
        self._running = ExitStack()

    def start(self) -> Process:
        if self._process is None:
            process = Process(self._command, self._limits, self._workspace)
            self._process = self._running.enter_context(process)
            if any(_take(process, HEADER.size)):
                raise process.fault("crashed", _GARBLED)
        return self._process

    def stop(self) -> None:
        self._running.close()
        self._process = None

    def answer(self, puzzle: Puzzle, run: Run) -> Reply:
        """Run the instances one after another in one fresh process, for at most one turn."""
        reply = Reply()
        try:
            process = self.start()
            process.send(_request(puzzle, run))
            status = _receive(process, run, reply)
        except Fault as fault:
            reply.fault, status = fault, None
        if status is None:
            self.stop()
        elif status or reply.count < run.instances:
            reply.fault = process.crash(status)
        return reply


def _request(puzzle: Puzzle, run: Run) -> bytes:
    fixed = {name: range(n, n + 1) for name, n in instance_at(puzzle, run.R, run.C, 0).items()}
    ranges = (fixed | dict(further_ranges(puzzle, run.R, run.C))).values()
    described = (f"{values.start} {values.step} {len(values)}" for values in ranges)
    return f"{run.start} {run.instances} {len(ranges)} {' '.join(described)}\n".encode()


def _receive(process: Process, run: Run, reply: Reply) -> int | None:
    """Fill in `reply`. Return the status in the END frame, or None if the turn ends first."""
    allowed_bytes = Limits.output_bytes(run.instances * run.cells)
    turn_ends = time.monotonic() + TURN_SECONDS
    process.begin_case(run.cells)
    while True:
        kind, count, size = HEADER.unpack(_take(process, HEADER.size))
        if kind == Frame.END:
            return int(size)
        if kind == Frame.TIME and 0 <= count < run.instances:
            reply.slowest, reply.seconds = count, max(0, size) / 1e6
            continue
        if not 0 < count <= run.instances - reply.count or size < 0:
            raise process.fault("crashed", _GARBLED)
        if (allowed_bytes := allowed_bytes - count * size) < 0:
            raise process.fault("output_limit", f"It returned {size // MEGABYTE:,} MB of numbers.")
        reply.blocks.append(_decode(process, kind, count, size))
        reply.count += count
        if reply.count < run.instances and time.monotonic() > turn_ends:
            return None
        process.begin_case(run.cells)


def _decode(process: Process, kind: Frame, count: int, size: int) -> Block:
    payload = _take(process, count * size)
    if kind in _DTYPES and size % _DTYPES[kind].itemsize == 0:
        return np.frombuffer(payload, _DTYPES[kind]).reshape(count, -1)
    if kind == Frame.TEXT and count == 1:
        return [bytes(payload)]
    if kind == Frame.NOT_A_LIST:
        name = payload[:_LONGEST_TYPE_NAME].decode(errors="replace")
        raise Fault("malformed", f"It returned a value of type {name}, not a list of integers.")
    raise process.fault("crashed", _GARBLED)


def _take(process: Process, size: int) -> bytearray:
    while len(process.stdout) < size:
        if not process.read():
            process.finish()
            raise process.crash(0)
    return process.take(size)
