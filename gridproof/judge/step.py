"""The one step of every judging: a build and one whole input give verdicts.

A judging on this machine, a job and a package differ only in the build, the limits and the inputs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gridproof.errors import MalformedAnswer
from gridproof.judge.building import Build
from gridproof.judge.calls import Call
from gridproof.judge.formats import Format, as_lines
from gridproof.judge.limits import Limits
from gridproof.judge.referee import Given, Referee, Ruling
from gridproof.judge.workspace import ProcessResult
from gridproof.space import Params
from gridproof.verdict import Verdict


@dataclass(frozen=True)
class Step:
    build: Build
    format: Format
    limits: Limits
    referee: Referee

    def judge(self, cases: list[Params]) -> list[Ruling]:
        """A ruling for each case. If the input fails as a whole, only its last case has one."""
        space, text = self.referee.puzzle.space, self.format.write_input(cases)
        limits = self.limits.for_answers(sum(space.steps(space.locate(c)[:-1]) for c in cases))
        if self.build.driver:
            # A class's wrapper reads bare lines, and forks for each further case.
            result = self.build.run(limits, as_lines(cases), "command" if cases[1:] else None)
        else:
            result = self.build.run(limits, text)
        answers = self._answers(cases, result)
        seconds = result.seconds / len(answers)
        return [
            replace(ruling, seconds=seconds, output=result.stderr, input=text, cases=cases)
            for ruling in self.referee.rule(cases[-len(answers) :], answers)
        ]

    def _answers(self, cases: list[Params], result: ProcessResult) -> Sequence[Given]:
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
            return [Verdict.reject(error.code, message)]
