"""Put together a Kattis problem package, in the legacy version of the format."""

import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gridproof.errors import InvalidInput, MalformedAnswer, VerificationFailed
from gridproof.judge.folders import Listed
from gridproof.judge.formats import Format
from gridproof.judge.options import JudgeOptions
from gridproof.package import statement
from gridproof.package.choosing import Jury, greedy_cover, standard_tests
from gridproof.package.folder import SETTINGS, STATEMENT
from gridproof.package.scripts import Scripts, with_launcher
from gridproof.package.trials import ACCEPTED, Trial, try_solution
from gridproof.package.wrapping import submission
from gridproof.space import Domain, Params, describe

_INPUT_VALIDATOR = "input_validators/input/validate_input.py"
_OUTPUT_VALIDATOR = "output_validators/output/validate_output.py"


class Kill(NamedTuple):
    test: str
    cases: list[Params]
    solutions: list[str]


class Package:
    """`files` has the text of each file by its path. It depends on nothing but the arguments."""

    def __init__(
        self,
        domain: Domain,
        solutions: Sequence[Listed] = (),
        options: JudgeOptions | None = None,
        on_judging: Callable[[Listed], None] = lambda _: None,
    ) -> None:
        self._puzzle, self._format, self._scripts = (
            domain.puzzle,
            Format(domain.puzzle),
            Scripts(domain),
        )
        self.jury = Jury(domain)
        if not self.jury.runs:
            raise InvalidInput(f"{self._puzzle.id} has no instance in this range.")
        self.files = {
            SETTINGS: statement.settings(self._puzzle),
            STATEMENT: statement.statement(domain),
            **with_launcher(_INPUT_VALIDATOR, self._scripts.input_validator()),
            **with_launcher(_OUTPUT_VALIDATOR, self._scripts.output_validator()),
        }
        #: The path of each test without its suffix, by the text of its input.
        self.tests: dict[str, str] = {}
        self.kills: list[Kill] = []
        self._add_standard_tests()
        self._try_validators()
        self.trials: list[Trial] = []
        for solution in solutions:
            on_judging(solution)
            self.trials.append(try_solution(solution, domain, self.jury, options or JudgeOptions()))
        self._add_trials(self.trials)
        if all(trial.verdict != ACCEPTED for trial in self.trials):  # a package must have one
            path = f"submissions/{ACCEPTED}/jury/jury.py"
            self.files |= with_launcher(path, self._scripts.own_solver())

    def _add_standard_tests(self) -> None:
        smallest = next(self.jury.runs[0].cases(self._puzzle))
        many = len(list(self._format.inputs([smallest, smallest]))) == 1
        for group, cases in standard_tests(self.jury, many).items():
            distinct = list({tuple(case.values()): case for case in cases}.values())
            for together, text in self._format.inputs(distinct):
                self._add_test(group, together, text)
        if not any(name.startswith("data/secret") for name in self.tests.values()):
            raise InvalidInput(f"{self._puzzle.id} has too few verified results in this range.")

    def _add_test(self, group: str, cases: list[Params], text: str) -> str:
        if text not in self.tests:
            folder = "data/sample" if group == "sample" else "data/secret"
            number = 1 + sum(name.startswith(folder) for name in self.tests.values())
            name = self.tests[text] = f"{folder}/{number:02}-{group}"
            self.files |= {f"{name}.in": text, f"{name}.ans": self._jury_output(cases)}
        return self.tests[text]

    def _jury_output(self, cases: list[Params]) -> str:
        """What was verified is the answers, so the text must read back as exactly those."""
        answers = [self.jury.answer(case) or [] for case in cases]
        text = self._format.write_output(answers, cases)
        try:
            if self._format.read_output(text, cases) == answers:
                return text
            cause = "It gives other answers."
        except MalformedAnswer as error:
            cause = str(error)
        raise VerificationFailed(
            f"The read_output of {self._puzzle.id} does not give back what its write_output wrote "
            f"for a file that begins with {describe(cases[0])}. {cause}"
        )

    def _add_trials(self, trials: list[Trial]) -> None:
        for test, names in greedy_cover({trial.solution.name: trial.killers for trial in trials}):
            cases = [dict(zip(self._puzzle.parameters, key[1:], strict=True)) for key in test]
            name = self._add_test("killer", cases, self._format.write_input(cases))
            self.kills.append(Kill(name, cases, names))
            self.files[f"{name}.desc"] = f"Kills {', '.join(names)}.\n"
        for solution, verdict, *_ in trials:
            stem = re.sub("[^A-Za-z0-9]+", "_", solution.path.stem).strip("_") or "solution"
            folder = f"submissions/{verdict}"
            while any(re.match(rf"{folder}/{stem}[./]", name) for name in self.files):
                stem += "_2"
            files = submission(self._puzzle, self._scripts, solution.path, stem)
            self.files |= {f"{folder}/{name}": text for name, text in files.items()}

    def _try_validators(self) -> None:
        """Run both on the first test, in a Python that can import nothing but its own library."""
        test = next(iter(self.tests.values()))
        with TemporaryDirectory() as folder:
            for name in (_INPUT_VALIDATOR, _OUTPUT_VALIDATOR, f"{test}.in", f"{test}.ans"):
                Path(folder, Path(name).name).write_bytes(self.files[name].encode())
            arguments = [Path(f"{test}.{suffix}").name for suffix in ("in", "ans")]
            for name, stdin in ((_INPUT_VALIDATOR, "in"), (_OUTPUT_VALIDATOR, "ans")):
                done = subprocess.run(
                    [sys.executable, "-I", "-S", Path(name).name, *arguments, "."],
                    input=self.files[f"{test}.{stdin}"].encode(),
                    cwd=folder,
                    capture_output=True,
                    check=False,
                )
                if done.returncode != 42:
                    said = done.stderr.decode(errors="backslashreplace").strip().rpartition("\n")[2]
                    raise VerificationFailed(
                        f"In plain Python, {name} exits with {done.returncode} on {test}. {said}"
                    )
