"""Judge a program, which reads its cases on stdin and prints the answers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from gridproof.errors import MalformedAnswer
from gridproof.findings.untyped import Findings
from gridproof.judge.formats import Format
from gridproof.judge.limits import Fault, Limits
from gridproof.judge.process import Process
from gridproof.judge.referee import Referee
from gridproof.judge.workspace import Workspace
from gridproof.space import Params, Run, size_of


@dataclass
class Program:
    """A process for each case. All that it prints is the answer."""

    command: Sequence[str]
    referee: Referee
    limits: Limits
    workspace: Workspace

    def __post_init__(self) -> None:
        self._format = Format(self.referee.puzzle, self.referee.counted)

    def load(self) -> None:
        """A program is not loaded before its first case."""

    def close(self) -> None:
        """No process outlives its task."""

    def judge(self, runs: Sequence[Run]) -> Generator[Findings, None, None]:
        return (self._alone(params) for params in self._cases(runs))

    def _cases(self, runs: Sequence[Run]) -> list[Params]:
        return [params for run in runs for params in run.cases(self.referee.puzzle)]

    def _start(self, cases: Sequence[Params], cells: int) -> Process:
        text = self._format.write_input(cases)
        process = Process(self.command, self.limits, self.workspace, cells=cells)
        process.send(text.encode(), last=True)
        return process

    def _rule_on_whole_output(self, cases: Sequence[Params]) -> list[Findings]:
        with self._start(cases, sum(map(_cells, cases))) as process:
            process.finish()
            seconds = process.meter.case_seconds / len(cases)
        try:
            answers = self._format.read_output(bytes(process.stdout), cases)
        except MalformedAnswer as error:
            raise Fault(error.code, str(error)) from None
        return [self.referee.rule(*case, seconds) for case in zip(cases, answers, strict=True)]

    def _alone(self, params: Params) -> Findings:
        try:
            return self._rule_on_whole_output([params])[0]
        except Fault as fault:
            return self.referee.rule(params, fault)


class _ManyCases(Program, ABC):
    """Unlike a class, it has agreed to run many cases, so a failure among others counts."""

    @abstractmethod
    def _run(self, cases: list[Params]) -> Generator[Findings, None, None]:
        """Rule on the cases of one process, in order. This may stop after a rejection."""

    @abstractmethod
    def _in_context(self, failure: Findings, cases: list[Params], i: int) -> Findings:
        """Add to the failure of `cases[i]` what the other cases have to do with it."""

    def _recover(self, cases: list[Params], done: int, fault: Fault) -> Iterator[Findings]:
        """Find the case at fault, which ends the shortest prefix of `cases` that has a fault.

        Answers that were not flushed die with a process, so it may lie far beyond those `done`.
        """
        good, bad, probe = done, len(cases), done + 1
        while bad - good > 1:
            try:
                ruled = list(self._run(cases[:probe]))
            except Fault as again:
                bad, fault = probe, again
            else:
                for i in range(good, len(ruled)):
                    yield self._reviewed(ruled[i], cases[:probe], i)
                if len(ruled) < probe:
                    return
                good = probe
            probe = (good + bad) // 2
        yield self._reviewed(self.referee.rule(cases[good], fault), cases[:bad], good)

    def _together(self, cases: list[Params]) -> Iterator[Findings]:
        while cases:
            done = 0
            try:
                with closing(self._run(cases)) as ruled:
                    for findings in ruled:
                        yield self._reviewed(findings, cases, done)
                        done += 1
            except Fault as fault:
                for findings in self._recover(cases, done, fault):
                    yield findings
                    done += 1
            cases = cases[done:]

    def _reviewed(self, findings: Findings, cases: list[Params], i: int) -> Findings:
        return self._in_context(findings, cases, i) if findings.rejected else findings


class BatchProgram(_ManyCases):
    """A line in and a line out for each case. It gets all input at once, so it need not flush."""

    def judge(self, runs: Sequence[Run]) -> Generator[Findings, None, None]:
        yield from self._together(self._cases(runs))

    def _run(self, cases: list[Params]) -> Generator[Findings, None, None]:
        with self._start(cases, _cells(cases[0])) as process:
            for i, params in enumerate(cases):
                if i:
                    process.begin_case(_cells(params))
                line = _next_line(process, last=i == len(cases) - 1)
                findings = self.referee.rule(params, line, process.meter.case_seconds)
                if findings.rejected:
                    break  # After a stray line, every later answer would be out of step.
                yield findings
        if findings.rejected:
            yield findings

    def _in_context(self, failure: Findings, cases: list[Params], i: int) -> Findings:
        if not self._alone(cases[i]).rejected:
            (entry,) = failure.listed("failures")
            entry["message"] += " The case passes on its own, but not in a batch."
            entry["needs_other_cases"] = True
        return failure


class ContestProgram(_ManyCases):
    """It reads and writes the puzzle's own file formats."""

    def judge(self, runs: Sequence[Run]) -> Generator[Findings, None, None]:
        for cases, _ in self._format.inputs(self._cases(runs)):
            yield from self._together(cases)

    def _run(self, cases: list[Params]) -> Generator[Findings, None, None]:
        yield from self._rule_on_whole_output(cases)

    def _recover(self, cases: list[Params], done: int, fault: Fault) -> Iterator[Findings]:
        if fault.code != "time_limit" or len(cases) == 1:
            yield from super()._recover(cases, done, fault)
        else:  # The limit is for one case, and it was our choice to put so many in one file.
            yield from self._together(cases[: len(cases) // 2])
            yield from self._together(cases[len(cases) // 2 :])

    def _in_context(self, failure: Findings, cases: list[Params], i: int) -> Findings:
        (entry,) = failure.listed("failures")
        if len(cases) > 1 and not (alone := self._alone(cases[i])).rejected:
            if entry["code"] == "time_limit":
                return alone
            entry["message"] += " The case passes on its own, but not in this file."
            entry |= {"needs_other_cases": True, "cases": cases}
            entry["input"] = self._format.write_input(cases)
        entry["message"] = f"Case {i + 1} of {len(cases)} in the input. {entry['message']}"
        return failure


def _cells(params: Params) -> int:
    return math.prod(size_of(params))


def _next_line(process: Process, *, last: bool) -> bytes:
    """The last answer counts only if the program then ends well, with nothing more to say."""
    printed, searched = process.stdout, 0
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
