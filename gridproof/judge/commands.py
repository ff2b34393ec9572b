"""Judge a command that reads the parameters on stdin and prints the answer."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from gridproof.judge.findings import Rejected, Ruling
from gridproof.judge.limits import Fault, Limits
from gridproof.judge.plan import Task
from gridproof.judge.process import Process
from gridproof.judge.referee import Referee
from gridproof.judge.workspace import Workspace
from gridproof.space import Params


@dataclass(frozen=True)
class Command:
    """A process per case. All that it prints is the answer."""

    tasks_per_core: ClassVar[int] = 64

    words: Sequence[str]
    referee: Referee
    limits: Limits
    workspace: Workspace

    def judge(self, task: Task) -> Iterator[Ruling]:
        return (self._alone(params) for params in self._cases(task))

    def _cases(self, task: Task) -> list[Params]:
        return [params for stretch in task for params in stretch.cases(self.referee.puzzle)]

    def _start(self, cases: Iterable[Params]) -> Process:
        lines = "".join(" ".join(map(str, params.values())) + "\n" for params in cases)
        process = Process(self.words, self.limits, self.workspace)
        process.send(lines.encode(), last=True)
        return process

    def _alone(self, params: Params) -> Ruling:
        try:
            with self._start([params]) as process:
                process.begin_case(params["R"] * params["C"])
                process.finish()
        except Fault as fault:
            return Rejected.of(params, fault)
        return self.referee.rule(params, bytes(process.stdout))


class BatchCommand(Command):
    """One process for a whole task: a line in and a line out for each case.

    It gets all its input at once, so it need not flush. Unlike a class, it has agreed to run many
    cases, and a failure counts even if that case passes on its own.
    """

    tasks_per_core: ClassVar[int] = 1

    def judge(self, task: Task) -> Iterator[Ruling]:
        waiting = deque(self._cases(task))
        while waiting:
            try:
                yield from self._until_rejected(waiting)
            except Fault as fault:
                yield from self._trace(fault, waiting)

    def _until_rejected(self, waiting: deque[Params]) -> Iterator[Ruling]:
        with self._start(waiting) as process:
            while waiting:
                line = _next_line(process, waiting[0], last=len(waiting) == 1)
                ruling = self.referee.rule(waiting.popleft(), line)
                if isinstance(ruling, Rejected):
                    break
                yield ruling
        if isinstance(ruling, Rejected):
            fails_alone = isinstance(self._alone(ruling.params), Rejected)
            yield replace(ruling, needs_other_cases=not fails_alone)

    def _trace(self, fault: Fault, waiting: deque[Params]) -> list[Ruling]:
        """Find the case at fault by running cases alone, or else blame the first unanswered one."""
        unanswered = replace(Rejected.of(waiting[0], fault), needs_other_cases=True)
        # Answers that were not flushed die with a process, so its last case may lie far ahead.
        reach = 1 if fault.code == "malformed" else len(waiting)
        rulings: list[Ruling] = []
        for _ in range(reach):
            rulings.append(self._alone(waiting.popleft()))
            if isinstance(rulings[-1], Rejected):
                return rulings
        return [unanswered, *rulings[1:]]


def _next_line(process: Process, params: Params, *, last: bool) -> bytes:
    """The last answer counts only if the program then ends well, with nothing more to say."""
    printed, searched = process.stdout, 0
    process.begin_case(params["R"] * params["C"])
    while (end := printed.find(b"\n", searched)) < 0:
        searched = len(printed)
        if not process.read():
            process.finish()
            if not printed:
                raise process.fault("malformed", "Its output ended before this case's line.")
            end = len(printed)
            break
    if last:
        process.finish()
        if printed[end:].strip():
            raise process.fault("malformed", "It printed more lines than there are cases.")
    return bytes(process.take(end + 1))
