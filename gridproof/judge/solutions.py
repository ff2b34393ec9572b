"""How each kind of solution is taken through its cases: a class, or a program."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from gridproof import sampling
from gridproof.errors import MalformedAnswer
from gridproof.judge.building import Build
from gridproof.judge.driver import Driver
from gridproof.judge.findings import JudgeFindings, Rejection
from gridproof.judge.languages import Call
from gridproof.judge.limits import Fault, Limits
from gridproof.judge.plan import Plan
from gridproof.judge.referee import Given, Outcome, Referee
from gridproof.judge.workspace import Result
from gridproof.space import Params, Portion, Run

_OUTPUT_BYTES_PER_STEP = 64
# A driver that ends after fewer answers than this has not been worth starting.
_WORTHWHILE_ANSWERS = 16


def solution_for(build: Build, plan: Plan, referee: Referee) -> "Solution":
    if build.driver:
        return TopcoderClass(build, plan, referee)
    takes_many = plan.options.batch or plan.format.is_own
    return (ManyCasesProgram if takes_many else Solution)(build, plan, referee)


class Solution:
    """A program that gets a fresh process for each case. Several threads may use it at once."""

    def __init__(self, build: Build, plan: Plan, referee: Referee) -> None:
        self._build, self._plan, self._referee = build, plan, referee
        self._space = plan.puzzle.space

    def close(self) -> None:
        """End its processes. It starts new ones if it is used again."""

    def judge(self, runs: Sequence[Run]) -> Generator[JudgeFindings, None, None]:
        """Account for every instance, in order. No findings hold more than one rejection."""
        plan = self._plan
        has_full_inputs = plan.format.is_own and plan.options.case is None and runs
        if not (has_full_inputs and _end(runs) == _end(plan.runs)):
            yield from self._judge(runs)
            return
        # The full inputs are judged as part of the last instance, so that no pass can skip them.
        left = sum(run.instances for run in runs)
        for findings in self._judge(runs):
            left -= findings.judged
            if not left and findings.accepted and (failure := self._first_full_input_failure()):
                findings.accepted -= 1  # The failure takes the place of that instance.
                findings.cost -= failure.cost
                findings.standard_unrejected -= failure.standard_rejected
                findings.merge(failure)
            yield findings

    def shrink(self, failure: Rejection) -> None:
        """Give the failure of a sampled instance a smaller one that fails in the same way.

        The smallest instance that is too slow would only just be so, and fail unreliably.
        """
        domain, found = self._plan.domain, []
        if not (domain.sampled and failure.params) or failure.cases or failure.code == "time_limit":
            return

        def fails(params: Params) -> bool:
            (findings,) = self._judge([Run.single(self._space.locate(params))])
            found.extend(same := [f for f in findings.failures.entries if f.code == failure.code])
            return bool(same)

        sampling.shrink(self._space, domain.where, failure.params, fails)
        failure.shrunk = found[-1] if found else None

    def _judge(self, runs: Sequence[Run]) -> Iterator[JudgeFindings]:
        return map(self._alone, self._cases(runs))

    def _cases(self, runs: Sequence[Run]) -> list[Params]:
        return [params for run in runs for params in self._space.instances(run)]

    def _alone(self, params: Params) -> JudgeFindings:
        (findings,) = self._referee.rule(self._run([params]))
        return findings

    def _run(self, cases: list[Params]) -> list[Outcome]:
        """The outcomes of one input. If it fails as a whole, only its last case has one."""
        result = self._execute(cases)
        try:
            answers = [result.fault] if result.fault else self._answers(result, cases)
        except MalformedAnswer as error:
            message = str(error)
            if self._build.standard and not (result.stdout or result.stderr):
                message += f" It ran as a program, since it has no {Call.of(self._plan.puzzle)}."
            answers = [Fault(error.code, message)]
        answered, seconds = cases[-len(answers) :], result.seconds / len(answers)
        return [
            Outcome(*case, seconds, result.stderr) for case in zip(answered, answers, strict=True)
        ]

    def _execute(self, cases: list[Params]) -> Result:
        return self._build.run(self._limits(cases), self._plan.format.write_input(cases))

    def _answers(self, result: Result, cases: list[Params]) -> Sequence[Given]:
        return self._plan.format.read_output(result.stdout, cases)

    def _limits(self, cases: list[Params]) -> Limits:
        limits = self._plan.options.limits
        steps = sum(self._space.steps(self._space.locate(params).group) for params in cases)
        return replace(limits, output_bytes=limits.output_bytes + _OUTPUT_BYTES_PER_STEP * steps)

    def _first_full_input_failure(self) -> JudgeFindings | None:
        for cases in self._plan.full_inputs():
            outcomes = self._up_to_culprit(cases, self._run(cases))
            for outcome, findings in zip(outcomes, self._referee.rule(outcomes), strict=True):
                # A case that also fails on its own is counted where it stands among the others.
                if findings.rejected and self._alone(outcome.params).accepted:
                    note = f"The input is a full one, of {len(cases):,} of the largest cases."
                    return self._with_input(cases, findings, note)
                if findings.rejected:
                    break
        return None

    def _up_to_culprit(self, cases: list[Params], outcomes: list[Outcome]) -> list[Outcome]:
        """If an input failed as a whole, bisect for the shortest beginning of it that does."""
        if not _fault(outcomes):
            return outcomes
        good, bad, probe, failed = list[Outcome](), len(cases), 1, outcomes[0]
        while bad - len(good) > 1:
            if _fault(outcomes := self._run(cases[:probe])):
                bad, failed = probe, outcomes[0]
            else:
                good = outcomes
            probe = (len(good) + bad) // 2
        return [*good, failed]

    def _with_input(self, cases: list[Params], findings: JudgeFindings, note: str) -> JudgeFindings:
        """Add to a failure the whole input, without which it would not happen."""
        (failure,), format_ = findings.failures.entries, self._plan.format
        failure.message += f" {note}"
        failure.cases, failure.input = cases, format_.write_input(cases) if format_.is_own else ""
        for size in findings.failing_sizes.values():
            assert size.smallest
            size.smallest.message, size.smallest.cases = failure.message, cases[-1:]
        return findings


class TopcoderClass(Solution):
    """A driver answers the cases that it can. The others run in the class's wrapper, a program."""

    def __init__(self, build: Build, plan: Plan, referee: Referee) -> None:
        super().__init__(build, plan, referee)
        self._idle: list[Driver] = []
        # Each time that a driver gives up early, twice as many cases go without one.
        self._penalty = 1
        # How many of the next cases go without a driver. For a single case, none is started.
        self._without_driver = int(plan.options.case is not None)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _judge(self, runs: Sequence[Run]) -> Iterator[JudgeFindings]:
        rest = Portion(list(runs), sum(run.instances for run in runs), 0)
        while rest.instances:
            if (count := min(self._without_driver, rest.instances)) > 0:
                self._without_driver -= count
            else:
                rest, gave_up = yield from self._driven(rest)
                count = min(int(gave_up), rest.instances)
            if count:
                first, rest = rest.split(count)
                yield from super()._judge(first.runs)

    def _driven(self, todo: Portion) -> Generator[JudgeFindings, None, tuple[Portion, bool]]:
        """Make one request. Return the cases left, and whether the driver gave up on the first."""
        try:
            driver = self._idle.pop()
        except IndexError:
            driver = Driver(self._build, self._plan.options.limits, self._space)
        gave_up = True
        try:
            answers = driver.answer(todo.runs)
            gave_up = driver.has_ended or not answers.count
            done, rest = todo.split(answers.count)
            yield from self._referee.rule_in_bulk(done.runs, answers)
        finally:
            driver.close() if gave_up else self._idle.append(driver)
        if gave_up and driver.answered < _WORTHWHILE_ANSWERS:
            self._without_driver, self._penalty = self._penalty - 1, 2 * self._penalty
        elif gave_up:
            self._penalty = 1
        return rest, gave_up

    def _execute(self, cases: list[Params]) -> Result:
        lines = "".join(" ".join(map(str, params.values())) + "\n" for params in cases)
        # The wrapper forks for each further case.
        return self._build.run(self._limits(cases), lines, "command" if cases[1:] else None)

    def _answers(self, result: Result, cases: list[Params]) -> Sequence[Given]:
        return [*result.stdout.split(b"\0", len(cases) - 1), *[b""] * len(cases)][: len(cases)]


class ManyCasesProgram(Solution):
    """One input holds many cases: a line for each, or in a contest's own format."""

    def _judge(self, runs: Sequence[Run]) -> Iterator[JudgeFindings]:
        if self._plan.format.is_own:
            for cases, _ in self._plan.format.inputs(self._cases(runs)):
                yield from self._input(cases, self._run(cases))
        else:
            yield from self._batch(self._cases(runs))

    def _batch(self, cases: list[Params]) -> Iterator[JudgeFindings]:
        """The time limit is for one case here, so after a time-out the batches start small."""
        size = len(cases)
        while batch := cases[:size]:
            outcomes = self._run(batch)
            fault = _fault(outcomes)
            if fault and fault.code == "time_limit" and len(batch) > 1:
                size = 1
                continue
            yield from self._input(batch, outcomes)
            cases = cases[size:]
            if 3 * sum(outcome.seconds for outcome in outcomes) < self._plan.options.time_limit:
                size *= 2

    def _input(self, cases: list[Params], outcomes: list[Outcome]) -> Iterator[JudgeFindings]:
        """Rule on each case. After one that ruins the input, the rest form a new input."""
        while True:
            outcomes = self._up_to_culprit(cases, outcomes)
            for i, findings in enumerate(self._referee.rule(outcomes)):
                yield self._in_context(findings, cases, i) if findings.rejected else findings
            if not (cases := cases[len(outcomes) :]):
                return
            outcomes = self._run(cases)

    def _in_context(self, findings: JudgeFindings, cases: list[Params], i: int) -> JudgeFindings:
        """To say how to reproduce a failure, find out whether it needs the other cases."""
        if len(cases) == 1:
            return findings
        alone = self._alone(cases[i])
        if alone.reasons == findings.reasons:
            findings = alone
        elif alone.rejected:
            self._with_input(cases, findings, "On its own, the case fails in another way.")
        else:
            self._with_input(cases, findings, "The case passes on its own, but not among others.")
        if self._plan.format.is_own:
            (failure,) = findings.failures.entries
            failure.message = f"Case {i + 1} of {len(cases)} in the input. {failure.message}"
        return findings


def _fault(outcomes: list[Outcome]) -> Fault | None:
    answer = outcomes[0].answer
    return answer if isinstance(answer, Fault) else None


def _end(runs: Sequence[Run]) -> object:
    return runs[-1].group, runs[-1].stop
