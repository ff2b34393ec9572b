"""A package's validators, tried as they are shipped: without the setter's files and libraries."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from gridproof.domain import Domain
from gridproof.errors import VerificationFailed
from gridproof.judge.limits import Limits
from gridproof.judge.workspace import Workspace
from gridproof.package import scripts
from gridproof.package.folder import INPUT_VALIDATOR, OUTPUT_VALIDATOR
from gridproof.package.jury import Test
from gridproof.package.mutation import wrong_outputs
from gridproof.package.programs import ACCEPTED, REJECTED
from gridproof.puzzle import Puzzle

#: DOMjudge allows a validator 30 seconds, and problemtools 1,024 MB.
_LIMITS = Limits(seconds=30, megabytes=1024)
_CALL = 'd=$(mktemp -d); "$0" "$1.in" "$1.ans" "$d" >&2; echo $?; rm -r "$d"'


def validators(domain: Domain) -> dict[str, str | bytes]:
    puzzle, bounds = domain.puzzle, dict(domain.where)
    programs = {
        INPUT_VALIDATOR: scripts.program(puzzle, "validate_input.py", "validate_input", bounds),
        OUTPUT_VALIDATOR: scripts.program(puzzle, "validate_output.py", "validate_output"),
    }
    return {f"{place}/{n}": data for place in programs for n, data in programs[place].items()}


def try_validators(
    puzzle: Puzzle, files: Mapping[str, str | bytes], tests: Sequence[Test], *, sandboxed: bool
) -> None:
    """Raise unless both accept every test, and wrong answers to one of them are rejected."""
    shipped = {n: d for n, d in files.items() if n.startswith((INPUT_VALIDATOR, OUTPUT_VALIDATOR))}
    runs = [(INPUT_VALIDATOR, test, test.input, ACCEPTED) for test in tests]
    runs += [(OUTPUT_VALIDATOR, test, test.answer, ACCEPTED) for test in tests]
    runs += [(OUTPUT_VALIDATOR, *wrong, REJECTED) for wrong in wrong_outputs(puzzle, tests)]
    with Workspace(sandboxed=sandboxed) as workspace, ThreadPoolExecutor(4) as threads:
        workspace.write(shipped | {n: d for test in tests for n, d in test.files.items()})

        def attempt(validator: str, test: Test, stdin: str, expected: int) -> None:
            paths = [str(workspace.inside / path) for path in (f"{validator}/run", test.name)]
            done = workspace.run(["sh", "-c", _CALL, *paths], _LIMITS, stdin.encode(), "command")
            if done.fault or int(done.stdout) != expected:
                task = "accept" if expected == ACCEPTED else "reject a wrong answer to"
                said = done.fault.message if done.fault else done.stderr.rpartition("\n")[2]
                if "No such file" in said or "not part of plain Python" in said:
                    said += "\nA judge has only plain Python, and the files named in depends_on."
                message = f"As shipped, {validator} does not {task} {test.name}. {said}"
                raise VerificationFailed(message)

        list(threads.map(attempt, *zip(*runs, strict=True)))
