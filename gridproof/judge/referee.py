"""Rule on answers: with the plain validator, or in bulk with a puzzle's compiled one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import TypeAlias

import numpy as np

from gridproof.domain import Domain
from gridproof.engine.batch import Batch, Numbers
from gridproof.engine.checking import REPLAYABLE_NUMBERS, check_answers, replayable
from gridproof.engine.sweeping import engine_for
from gridproof.findings.findings import rank_of
from gridproof.findings.judge import JudgeFindings, Rejection, SizeFindings, TimedCase
from gridproof.judge.driver import Answers
from gridproof.judge.plan import price
from gridproof.puzzle import Answer, Impossible, Puzzle
from gridproof.reading.text import decode
from gridproof.space import Params, Run
from gridproof.verdict import ASSERTED, UNPROVEN, Verdict

#: Bytes are yet to be read, and a verdict is that of a process which gave no answer.
Given: TypeAlias = Answer | Impossible | bytes | Verdict


@dataclass(frozen=True)
class Ruling:
    """What came of one case."""

    params: Params
    answer: Given
    verdict: Verdict
    seconds: float = 0
    output: str = ""
    """The end of stderr."""
    input: str = ""
    cases: list[Params] = field(default_factory=list)
    """These two are its whole input, as text and as cases."""
    intermittent: bool = False

    @property
    def is_rejected(self) -> bool:
        return not self.verdict.valid and self.verdict.code != UNPROVEN

    @property
    def is_fault(self) -> bool:
        """Whether its input failed as a whole."""
        return isinstance(self.answer, Verdict)

    def worded(self, template: str) -> "Ruling":
        message = template.format(self.verdict.message)
        return replace(self, verdict=replace(self.verdict, message=message))


class Referee:
    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle, self._space = puzzle, puzzle.space
        self._engine, self._compiled = engine_for(puzzle), False
        self._standard = Domain.standard(puzzle)

    def use_kernels(self, on_compile: Callable[[str], None]) -> None:
        self._engine.warm_up(on_compile)
        self._compiled = self._engine.is_compiled

    def rule(self, cases: Sequence[Params], answers: Sequence[Given]) -> list[Ruling]:
        known = list(map(self._quick_verdict, cases, answers))
        open_ = [i for i, verdict in enumerate(known) if not verdict]
        asked = [cases[i] for i in open_], [answers[i] for i in open_]
        checked = iter(check_answers(self.puzzle, *asked) if open_ else ())
        return list(map(Ruling, cases, answers, [verdict or next(checked) for verdict in known]))

    def rule_in_bulk(self, runs: Sequence[Run], answers: Answers) -> Iterator[JudgeFindings]:
        """The findings of a driver's answers to these runs, in order."""
        first = 0
        # Without a kernel, all the runs share one round trip to a plug-in's process.
        for part in [[run] for run in runs] if self._compiled else [runs]:
            stop = first + sum(run.instances for run in part)
            if self._compiled and self._kernel_accepts(part[0], answers.matrix(first, stop)):
                yield self._all_accepted(part[0], answers.nanoseconds[first:stop])
            else:
                cases = [params for run in part for params in self._space.instances(run)]
                rulings = self.rule(cases, [*map(answers.answer, range(first, stop))])
                for i, ruling in enumerate(rulings, first):
                    yield self.findings(replace(ruling, seconds=answers.nanoseconds[i] / 1e9))
            first = stop

    def findings(self, ruling: Ruling) -> JudgeFindings:
        params, verdict, rank = ruling.params, ruling.verdict, rank_of(self.puzzle, ruling.params)
        findings = JudgeFindings(
            asserted=int(verdict.proof == ASSERTED),
            cost=price(self._space, Run.single(self._space.locate(params))),
            slowest=_timed(params, ruling.seconds),
        )
        findings.record(rank, params, verdict, lambda: self.rejection(ruling))
        if params in self._standard:
            findings.standard_rejected = findings.rejected
            findings.standard_unrejected = 1 - findings.rejected
        if findings.rejected and (size := self._space.size(params)):
            brief = findings.failures.entries[0].in_brief()
            findings.failing_sizes[size] = SizeFindings(1, rank, brief)
        return findings

    def rejection(self, ruling: Ruling) -> Rejection:
        return Rejection(
            **asdict(ruling.verdict),
            params=ruling.params,
            is_standard=ruling.params in self._standard,
            answer=self._shown(ruling.answer),
            output=ruling.output,
            input=ruling.input,
            cases=ruling.cases if ruling.cases[1:] else [],
            intermittent=ruling.intermittent,
        )

    def _quick_verdict(self, params: Params, answer: Given) -> Verdict | None:
        if isinstance(answer, Verdict):
            return answer
        if self._compiled and isinstance(answer, list):
            with suppress(OverflowError):
                numbers = np.array([answer], np.int64)
                run = Run.single(self._space.locate(params))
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
        if self.puzzle.calls_impossible(self._space.shared_by(run.group)):
            return False
        batch = Batch.uniform(_unzip(answers) if width == 2 else answers[:, None].copy())
        return not self._engine.replay(run, batch)

    def _all_accepted(self, run: Run, nanoseconds: Numbers) -> JudgeFindings:
        i = int(nanoseconds.argmax())
        is_standard = self._space.shared_by(run.group) in self._standard
        return JudgeFindings(
            accepted=run.instances,
            cost=run.instances * price(self._space, run),
            standard_unrejected=run.instances * is_standard,
            slowest=_timed(self._space.instance_at(run.address(i)), nanoseconds[i] / 1e9),
        )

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
