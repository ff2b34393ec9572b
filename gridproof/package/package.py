"""Put together a Kattis problem package, and check it as a contest's judge would run it."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gridproof.domain import Domain
from gridproof.errors import InvalidInput, LimitExceeded, VerificationFailed
from gridproof.judge.folders import Listed
from gridproof.judge.formats import Format
from gridproof.judge.limits import DEFAULT_LIMITS, MEGABYTE, Limits
from gridproof.judge.workspace import require_sandbox
from gridproof.package import added, config
from gridproof.package.cases import require_fit_for_highest, standard_tests
from gridproof.package.folder import SETTINGS, STATEMENT, PackageFolder
from gridproof.package.jury import Test, jury_output, verify_solver
from gridproof.package.statement import statement
from gridproof.package.submissions import Contest
from gridproof.package.trials import ACCEPTED, Trial, greedy_cover, try_solution
from gridproof.package.validators import try_validators, validators
from gridproof.space import Params

_MAX_DATA_BYTES = 256 * MEGABYTE
#: problemtools' own limits on an output and on a submission's files. Ours are never lower.
_OUTPUT_MEGABYTES, _CODE_KILOBYTES = 8, 128


class Package:
    """`files` has what gridproof writes, and `own` what the setter has edited or added.

    Raises unless the solver is right on the whole domain, the validators accept every test, and
    every submission gets the verdict of its folder.
    """

    def __init__(
        self,
        domain: Domain,
        folder: PackageFolder,
        solutions: Sequence[Listed] = (),
        limits: Limits = DEFAULT_LIMITS,
        *,
        sandboxed: bool = True,
        on_step: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._puzzle = puzzle = domain.puzzle
        self.own = dict(folder.own)
        self.files: dict[str, str | bytes] = {".timelimit": f"{limits.seconds:g}\n"}
        #: For the tests that were chosen to kill wrong solutions, the names of those solutions.
        self.kills: list[tuple[Test, list[str]]] = []

        if sandboxed:
            require_sandbox()
        config.require_time_limit(self.own, limits.seconds)
        #: In the order in which a judge runs them.
        self.tests = added.tests(puzzle, self.own)
        for test in self.tests:
            self.files |= {name: text for name, text in test.files.items() if name not in self.own}
        puzzle.apply(require_fit_for_highest, domain.where)
        if domain.sampled and (shortfall := domain.sample.summary.shortfall):
            raise VerificationFailed(f"No package is written, since it is incomplete. {shortfall}")

        on_step("Verifying the solver")
        verified = verify_solver(domain)
        #: The instances that are left out, because they are called impossible without a proof.
        self.unproven = verified.unproven
        standard, trials = standard_tests(domain, verified.of_both_outcomes), []
        for solution in solutions:
            on_step(f"Judging {solution.name}")
            trials.append(try_solution(solution, domain, limits, sandboxed=sandboxed))
        self._add_tests(standard, trials)

        on_step("Running the validators and the submissions as they are shipped")
        self.files |= validators(domain)
        try_validators(puzzle, self.files | self.own, self.tests, sandboxed=sandboxed)

        # problemtools wants room for twice the jury's output.
        longest = max(len(test.answer.encode()) for test in self.tests)
        output = max(_OUTPUT_MEGABYTES, 2 * longest // MEGABYTE + 1)
        limits = replace(limits, output_bytes=output * MEGABYTE)
        contest = Contest(puzzle, self.tests, limits, sandboxed)
        for solution, verdict, _ in trials:
            self._add_submission(verdict, solution.path, contest.ship(solution, verdict))
        by_hand = added.submissions(folder)
        for solution in by_hand:
            added.require_unchanged(solution, contest.ship(solution, str(solution.expected)))
        if ACCEPTED not in [t.verdict for t in trials] + [s.expected for s in by_hand]:
            self._add_submission(ACCEPTED, Path("jury"), contest.ship_own_solver())
        self._name_main_files()

        checked = [STATEMENT, SETTINGS, *(name for test in self.tests for name in test.files)]
        checked += [f"submissions/{solution.name}" for solution in by_hand]
        self.slow = contest.slow
        #: The setter's files that are only kept, such as pictures.
        self.unchecked = [n for n in self.own if not any(map(Path(n).is_relative_to, checked))]

        code = max(_CODE_KILOBYTES, contest.most_code_bytes // 1024 + 1)
        drafted = config.draft(puzzle, limits, code)
        self.files |= {STATEMENT: statement(domain, self.tests), SETTINGS: drafted}
        if SETTINGS in self.own:
            self.own[SETTINGS] = config.kept(self.own[SETTINGS], drafted, limits.seconds)

    def _add_tests(self, standard: list[tuple[str, list[Params]]], trials: list[Trial]) -> None:
        """Killers come right after the samples, since the first failure decides a verdict."""
        write, rank = Format(self._puzzle).write_input, self._puzzle.space.rank
        killers = [cases for trial in trials for cases in trial.killers]
        killers.sort(key=lambda cases: (len(cases), list(map(rank, cases))))
        by_text = {write(cases): cases for cases in killers}
        failing = {trial.solution.name: list(map(write, trial.killers)) for trial in trials}
        cover = greedy_cover(failing, list(by_text))
        planned: dict[str, tuple[str, list[Params]]] = {}
        samples = [test for test in standard if test[0] == "sample"]
        for group, cases in [*samples, *(("killer", by_text[text]) for text in cover), *standard]:
            planned.setdefault(write(cases), (group, cases))
        shown = sum(group == "sample" for group, _ in planned.values())
        if len(planned) == shown:
            raise InvalidInput(f"{self._puzzle.id} has too few verified results in this range.")
        digits = max(2, len(str(len(planned))))
        for number, (text, (group, cases)) in enumerate(planned.items(), 1):
            place, number = ("sample", number) if number <= shown else ("secret", number - shown)
            name = f"data/{place}/{number:0{digits}}-{group}"
            self.tests.append(test := Test(name, cases, text, jury_output(self._puzzle, cases)))
            self.files |= test.files
            if text in cover:
                self.kills.append((test, cover[text]))
                self.files[f"{name}.desc"] = f"Kills {', '.join(cover[text])}.\n"
            if sum(map(len, self.files.values())) > _MAX_DATA_BYTES:
                limit = f"{_MAX_DATA_BYTES // MEGABYTE} MB"
                raise LimitExceeded(f"The tests are past the limit of {limit}. Narrow the range.")
        self.tests.sort(key=lambda test: test.name.split("/"))

    def _add_submission(self, verdict: str, source: Path, files: Mapping[str, str | bytes]) -> None:
        """A Java source has to keep its name, so it gets a folder."""
        name = re.sub("[^A-Za-z0-9]+", "_", source.stem).strip("_") or "solution"
        path = f"submissions/{verdict}/{name}"
        while any(known.startswith((f"{path}.", f"{path}/")) for known in self.files):
            path += "_2"
        if len(files) == 1 and not next(iter(files)).endswith(".java"):
            self.files |= {path + Path(file).suffix: text for file, text in files.items()}
        else:
            self.files |= {f"{path}/{file}": text for file, text in files.items()}

    def _name_main_files(self) -> None:
        """DOMjudge would start in any Python file, and BAPCtools objects to build scripts."""
        folders = re.findall(r"(?m)^submissions/(\w+/\w+)/main\.py$", "\n".join(self.files))
        for name, hints in {
            "submissions.json": {f"submissions/{f}/": {"entry_point": "main.py"} for f in folders},
            "submissions/submissions.yaml": {f: {"language": "python3"} for f in folders},
        }.items():
            if hints and name not in self.own:
                self.files[name] = json.dumps(hints, indent=2) + "\n"
