"""Rule on answers: with the plain validator, or in bulk with a puzzle's compiled one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import NamedTuple, TypeAlias

import numpy as np

from gridproof.domain import Domain
from gridproof.engine.batch import Batch, Numbers
from gridproof.engine.checking import REPLAYABLE_NUMBERS, check_answers, replayable
from gridproof.engine.sweeping import engine_for
from gridproof.findings.findings import rank_of
from gridproof.findings.judge_report import TimedCase
from gridproof.judge.driver import Answers
from gridproof.judge.findings import JudgeFindings, Rejection, SizeFindings
from gridproof.judge.limits import Fault
from gridproof.judge.plan import price
from gridproof.puzzle import Answer, Impossible, Puzzle
from gridproof.reading.text import decode
from gridproof.space import Params, Run
from gridproof.verdict import ASSERTED, Verdict

#: Bytes are yet to be read, and a fault stands in place of an answer.
Given: TypeAlias = Answer | Impossible | bytes | Fault


class Outcome(NamedTuple):
    """What came of one case."""

    params: Params
    answer: Given
    seconds: float
    output: str
    """The end of stderr."""


class Referee:
    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle, self._space = puzzle, puzzle.space
        self._engine, self._compiled = engine_for(puzzle), False
        self._standard = Domain.standard(puzzle)

    def use_kernels(self, on_compile: Callable[[str], None]) -> None:
        self._engine.warm_up(on_compile)
        self._compiled = self._engine.is_compiled

    def rule(self, outcomes: Sequence[Outcome]) -> Iterator[JudgeFindings]:
        """The findings of each case, in order."""
        known = [self._quick_verdict(outcome) for outcome in outcomes]
        others = [outcome for outcome, verdict in zip(outcomes, known, strict=True) if not verdict]
        cases, answers = [o.params for o in others], [o.answer for o in others]
        checked = iter(check_answers(self.puzzle, cases, answers) if others else ())
        for outcome, verdict in zip(outcomes, known, strict=True):
            yield self._findings(outcome, verdict or next(checked))

    def rule_in_bulk(self, runs: Sequence[Run], answers: Answers) -> Iterator[JudgeFindings]:
        """The findings of a driver's answers to these runs, in order."""

        def outcomes(run: Run, first: int) -> Iterator[Outcome]:
            for i, params in enumerate(self._space.instances(run), first):
                seconds = int(answers.nanoseconds[i]) / 1e9
                yield Outcome(params, answers.answer(i), seconds, answers.printed(i))

        first, waiting = 0, list[Outcome]()
        for run in runs:
            stop = first + run.instances
            if not (self._compiled and self._kernel_accepts(run, answers.matrix(first, stop))):
                waiting += outcomes(run, first)
            else:
                yield from self.rule(waiting)
                waiting = []
                yield self._all_accepted(run, answers.nanoseconds[first:stop])
            first = stop
        yield from self.rule(waiting)

    def _quick_verdict(self, outcome: Outcome) -> Verdict | None:
        if isinstance(outcome.answer, Fault):
            return Verdict.reject(outcome.answer.code, outcome.answer.message)
        if self._compiled and isinstance(outcome.answer, list):
            with suppress(OverflowError):
                numbers = np.array([outcome.answer], np.int64)
                run = Run.single(self._space.locate(outcome.params))
                fits = not (numbers >> 32).any()
                if fits and self._kernel_accepts(run, numbers.astype(np.uint32)):
                    return Verdict.accept()
        return None

    def _kernel_accepts(self, run: Run, answers: Numbers | None) -> bool:
        """Whether every answer is valid, and none is to an instance that is called impossible."""
        width = self.puzzle.numbers_per_move
        length = width * self._space.steps(run.group)
        if answers is None or answers.dtype.kind != "u" or answers.shape[1] != length:
            return False
        batch = Batch.uniform(_unzip(answers) if width == 2 else answers[:, None].copy())
        return not (self._engine.claims(run) or self._engine.replay(run, batch))

    def _all_accepted(self, run: Run, nanoseconds: Numbers) -> JudgeFindings:
        i = int(nanoseconds.argmax())
        return JudgeFindings(
            accepted=run.instances,
            cost=run.instances * price(self._space, run),
            standard_unrejected=sum(part.instances for part in self._standard.overlap(run)),
            slowest=_timed(self._space.instance(run.group, run.start + i), nanoseconds[i] / 1e9),
        )

    def _findings(self, outcome: Outcome, verdict: Verdict) -> JudgeFindings:
        params, rank = outcome.params, rank_of(self.puzzle, outcome.params)
        is_standard = params in self._standard

        def rejection() -> Rejection:
            case = {"params": params, "is_standard": is_standard}
            evidence = {"answer": self._shown(outcome.answer), "output": outcome.output}
            return Rejection.model_validate({**asdict(verdict), **case, **evidence})

        findings = JudgeFindings(slowest=_timed(params, outcome.seconds))
        findings.record(rank, params, verdict, rejection)
        findings.asserted = int(verdict.proof == ASSERTED)
        findings.cost = price(self._space, Run.single(self._space.locate(params)))
        findings.standard_rejected = is_standard * findings.rejected
        findings.standard_unrejected = is_standard - findings.standard_rejected
        if findings.rejected and (size := self._space.size(params)):
            brief = findings.failures.entries[0].model_copy(update={"answer": None, "output": ""})
            findings.failing_sizes[size] = SizeFindings(size, 1, rank, brief)
        return findings

    def _shown(self, answer: object) -> Answer | None:
        if not self.puzzle.text:
            return replayable(answer)
        answer = decode(answer).strip() if isinstance(answer, bytes) else answer
        return answer if isinstance(answer, str) and len(answer) <= REPLAYABLE_NUMBERS else None


def _timed(params: Params, seconds: float) -> TimedCase:
    return TimedCase(params=params, seconds=round(max(0, float(seconds)), 6))


def _unzip(answers: Numbers) -> Numbers:
    """Split each answer into its rows and its columns.

    Two neighbours are read as one wide number, of which the assignment keeps the first half. That
    vectorises, and is ten times as fast as a strided copy.
    """
    answers, pair = answers.astype(f"<u{answers.itemsize}", copy=False), f"<u{2 * answers.itemsize}"
    halves = np.empty((len(answers), 2, answers.shape[1] // 2), answers.dtype)
    halves[:, 0] = answers.view(pair)
    halves[:, 1, :-1] = answers[:, 1:-1].view(pair)
    halves[:, 1, -1] = answers[:, -1]
    return halves
