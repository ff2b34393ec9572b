"""Take a solution through its cases: form the inputs, trace failures, and audit the shortcuts."""

import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TypeAlias

from gridproof.findings.findings import rank_of
from gridproof.findings.judge import UNCOUNTED, JudgeFindings, Rejection
from gridproof.judge.building import Build
from gridproof.judge.driver import Driver
from gridproof.judge.plan import SPREAD, Plan
from gridproof.judge.referee import Referee, Ruling
from gridproof.judge.step import Step
from gridproof.space import Params, Portion, Run, sampling

#: For each whole input, the findings of its cases. None of them holds more than one rejection.
ByInput: TypeAlias = Generator[Iterable[JudgeFindings], None, None]

# The first failure is run again so often, or for so long, to see whether it comes and goes.
_REPEATS, _REPEAT_SECONDS = 5, 2
# A driver that ends after fewer answers than this has not been worth starting.
_WORTHWHILE_ANSWERS = 16


def solution_for(build: Build, plan: Plan, referee: Referee) -> "Solution":
    is_driven = build.driver and plan.domain.instances > max(SPREAD, build.language.cheap_processes)
    return (DrivenClass if is_driven else Solution)(build, plan, referee)


class Solution:
    """Every input goes to a fresh process. Several threads may use this at once."""

    def __init__(self, build: Build, plan: Plan, referee: Referee) -> None:
        self._build, self._plan, self._referee = build, plan, referee
        self._space = plan.puzzle.space
        self._step = Step(build, plan.format, plan.options.limits, referee)

    def close(self) -> None:
        """End its processes. It starts new ones if it is used again."""

    def judge(self, runs: Sequence[Run]) -> ByInput:
        """Account for every instance, in order."""
        cases = [params for run in runs for params in self._space.instances(run)]
        most = 1 if self._build.driver else self._plan.capacity
        while cases:
            # An input depends only on the cases that are left, so a job can resume after any.
            together = self._plan.format.fitting(cases[:most])
            rulings = self._step.judge(together)
            is_slow = rulings[0].is_fault and rulings[0].verdict.code == "time_limit"
            if is_slow and together[1:] and self._plan.format.is_timed_by_case:
                most = len(together) // 2
                continue
            rulings = self._up_to_culprit(rulings)
            del cases[: len(rulings)]
            yield map(self._findings, rulings, range(len(rulings)))

    def examine(self, failure: Rejection) -> None:
        """Learn whether the first failure comes and goes, or else shrink it if it was sampled.

        A time-out is left alone. It is costly to repeat, and the smallest would only just be one.
        """
        if not failure.params or failure.code == "time_limit":
            return
        deadline = time.monotonic() + _REPEAT_SECONDS
        for _ in range(_REPEATS):
            if failure.intermittent or time.monotonic() > deadline:
                break
            again = self._step.judge(failure.cases or [failure.params])
            failure.intermittent = not any(ruling.is_rejected for ruling in again)
        domain = self._plan.domain
        if not domain.sampled or failure.cases or failure.intermittent:
            return
        smallest = sampling.shrink(
            self._space, domain.where, failure.params, lambda p: failure.code in self._tried(p)
        )
        if smallest != failure.params and (ruling := self._alone(smallest)).is_rejected:
            failure.shrunk = self._referee.rejection(ruling)

    def _tried(self, params: Params) -> Iterable[str]:
        """The case's verdict code, by the quickest way."""
        return [self._alone(params).verdict.code]

    def _alone(self, params: Params) -> Ruling:
        (ruling,) = self._step.judge([params])
        return ruling

    def _findings(self, ruling: Ruling, place: int = 0) -> JudgeFindings:
        """Some cases take further runs to settle. `place` is this one's in its input."""
        address, is_fresh = self._space.locate(ruling.params), len(ruling.cases) == 1
        if not is_fresh and (ruling.is_rejected or address in self._plan.spread):
            ruling, is_fresh = self._weighed(ruling, self._alone(ruling.params), place), True
        findings = self._referee.findings(ruling)
        # The full inputs are judged as part of the last instance, so that no pass can skip them.
        if ruling.verdict.valid and address == self._plan.spread[-1]:
            findings = self._after_full_inputs(findings)
        return replace(findings, fresh=int(is_fresh))

    def _weighed(self, among_others: Ruling, alone: Ruling, place: int) -> Ruling:
        """A case must pass both ways. If it can fail by itself, that is easier to reproduce."""
        if not among_others.is_rejected:
            return alone if alone.is_rejected else among_others
        if alone.verdict.code == among_others.verdict.code:
            ruling = alone
        elif alone.is_rejected:
            ruling = among_others.worded("{} On its own, the case fails in another way.")
        else:
            ruling = among_others.worded("{} The case passes on its own, but not among others.")
        too = ", and on its own too" * (ruling is alone)
        where = f"Case {place + 1} of {len(among_others.cases)} in the input{too}."
        return ruling.worded(where + " {}")

    def _after_full_inputs(self, of_last_case: JudgeFindings) -> JudgeFindings:
        for cases in self._plan.full_inputs():
            rulings = self._up_to_culprit(self._step.judge(cases))
            if not (failure := next((ruling for ruling in rulings if ruling.is_rejected), None)):
                continue
            if not (alone := self._alone(failure.params)).is_rejected:
                note = f"{{}} The input is a full one, of {len(cases):,} of the largest cases."
                return self._referee.findings(failure.worded(note))
            of_last_case.failures.add(UNCOUNTED, self._referee.rejection(alone))
        return of_last_case

    def _up_to_culprit(self, rulings: list[Ruling]) -> list[Ruling]:
        """If an input failed as a whole, bisect for the shortest beginning of it that does."""
        whole = failed = rulings[0]
        cases = whole.cases
        if not failed.is_fault:
            return rulings
        good, bad, probe = list[Ruling](), len(cases), 1
        while bad - len(good) > 1:
            if (rulings := self._step.judge(cases[:probe]))[0].is_fault:
                bad, failed = probe, rulings[0]
            else:
                good = rulings
            probe = (len(good) + bad) // 2
        return [*good, replace(failed, cases=cases, input=whole.input)]


class DrivenClass(Solution):
    """A driver answers the cases that it can, and real processes audit it.

    They take the plan's spread, and every case that the driver rejects or gives up on.
    """

    def __init__(self, build: Build, plan: Plan, referee: Referee) -> None:
        super().__init__(build, plan, referee)
        self._idle: list[Driver] = []
        # Each time that a driver gives up early, twice as many cases go without one.
        self._penalty, self._without_driver = 1, 0

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def judge(self, runs: Sequence[Run]) -> ByInput:
        rest = Portion(list(runs), sum(run.instances for run in runs), 0)
        while rest.instances:
            done, ahead = 0, self._before_spread(rest.runs)
            if self._without_driver > 0:
                self._without_driver -= 1
            elif ahead:
                with closing(self._driven(rest.split(ahead)[0])) as driven:
                    for findings in driven:
                        done += findings.judged
                        yield [self._confirmed(findings) if findings.rejected else findings]
                        if self._build.is_driver_refuted:
                            break
            first, rest = rest.split(done or 1)
            if not done:
                yield from super().judge(first.runs)

    def _before_spread(self, runs: Sequence[Run]) -> int:
        """How many of these instances come before the first that belongs to the spread."""
        count = 0
        for run in runs:
            for address in self._plan.spread:
                if address[:-1] == run.group and address[-1] in run.numbers:
                    return count + address[-1] - run.start
            count += run.instances
        return count

    def _driven(self, todo: Portion) -> Generator[JudgeFindings, None, None]:
        """What a driver says of the first few cases. There may be none."""
        if self._build.is_driver_refuted:
            return
        try:
            driver = self._idle.pop()
        except IndexError:
            driver = Driver(self._build, self._plan.options.limits, self._space)
        gave_up = True
        try:
            answers = driver.answer(todo.runs)
            gave_up = driver.has_ended or not answers.count
            yield from self._referee.rule_in_bulk(todo.split(answers.count)[0].runs, answers)
        finally:
            driver.close() if gave_up else self._idle.append(driver)
        if gave_up and driver.answered < _WORTHWHILE_ANSWERS:
            self._without_driver, self._penalty = self._penalty, 2 * self._penalty
        elif gave_up:
            self._without_driver = self._penalty = 1

    def _confirmed(self, rejected: JudgeFindings) -> JudgeFindings:
        """Only a real process can fail a case. If none does, the driver is not used again."""
        params = rejected.failures.entries[0].params
        assert params
        for earlier in range(SPREAD):
            if (ruling := self._alone(params)).is_rejected:
                return self._findings(replace(ruling, intermittent=earlier > 0))
        self._build.is_driver_refuted, findings = True, self._findings(ruling)
        findings.unconfirmed.add(rank_of(self._plan.puzzle, params), params)
        return findings

    def _tried(self, params: Params) -> Iterable[str]:
        one = Portion([Run.single(self._space.locate(params))], 1, 0)
        driven = list(self._driven(one)) if self._without_driver <= 0 else []
        return driven[0].reasons if driven else super()._tried(params)
