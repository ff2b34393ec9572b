"""The one step of every judging: a build and one whole input give verdicts.

A judging on this machine, a job and a package differ only in the build, the limits and the inputs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gridproof.errors import MalformedAnswer
from gridproof.judge.building import Build
from gridproof.judge.calls import Call
from gridproof.judge.formats import Format
from gridproof.judge.limits import Fault, Limits
from gridproof.judge.referee import Given, Referee, Ruling
from gridproof.judge.workspace import Result
from gridproof.space import Params


@dataclass(frozen=True)
class Step:
    build: Build
    format: Format
    limits: Limits
    referee: Referee

    def judge(self, cases: list[Params]) -> list[Ruling]:
        """A ruling for each case. If the input fails as a whole, only its last case has one."""
        return self.rule(cases, self.run(cases))

    def run(self, cases: list[Params]) -> Result:
        """Give the input to a fresh process."""
        space = self.referee.puzzle.space
        limits = self.limits.for_answers(sum(space.steps(space.locate(c).group) for c in cases))
        if not self.build.driver:
            return self.build.run(limits, self.format.write_input(cases))
        lines = "".join(" ".join(map(str, params.values())) + "\n" for params in cases)
        # A class's wrapper forks for each further case.
        return self.build.run(limits, lines, "command" if cases[1:] else None)

    def rule(self, cases: list[Params], result: Result) -> list[Ruling]:
        answers = self._answers(cases, result)
        answered, seconds = cases[-len(answers) :], result.seconds / len(answers)
        return [
            replace(ruling, seconds=seconds, output=result.stderr, cases=cases)
            for ruling in self.referee.rule(answered, answers)
        ]

    def _answers(self, cases: list[Params], result: Result) -> Sequence[Given]:
        if result.fault:
            return [result.fault]
        if self.build.driver:
            return [*result.stdout.split(b"\0", len(cases) - 1), *[b""] * len(cases)][: len(cases)]
        try:
            return self.format.read_output(result.stdout, cases)
        except MalformedAnswer as error:
            message = str(error)
            is_silent = not (result.stdout or result.stderr)
            if is_silent and self.build.main and self.build.language.takes_classes:
                message += f" It ran as a program, since it has no {Call.of(self.referee.puzzle)}."
            return [Fault(error.code, message)]
