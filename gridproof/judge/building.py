"""Turn a submission, or the words of a command, into something that is ready to run."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePath

from gridproof.errors import InvalidInput
from gridproof.findings.judge import Rejection
from gridproof.judge import sandbox
from gridproof.judge.calls import Call
from gridproof.judge.languages import CPP, JAVA, PYTHON, SCRIPT, Language
from gridproof.judge.limits import COMPILER_LIMITS, DEFAULT_LIMITS, Limits
from gridproof.judge.submissions import Submission
from gridproof.judge.workspace import Mode, ProcessResult, Workspace
from gridproof.puzzle import Puzzle

_DRIVERS = Path(__file__).with_name("drivers")
_DIAGNOSTICS_CHARACTERS = 4000
_WARNINGS, _WARNING_CHARACTERS = 20, 500


@dataclass
class Build:
    workspace: Workspace
    command: Callable[[Limits], list[str]]
    mode: Mode
    language: Language = SCRIPT
    driver: Callable[[Limits], list[str]] | None = None
    """Only a Topcoder-style class has one."""
    standard: str | None = None
    warnings: list[str] = field(default_factory=list)
    rename_files: Callable[[str], str] = str
    """Replaces the paths in a message with the names that the files' author knows."""
    main: str | None = None
    """The file in which a submission starts. A command has none."""
    failure: Rejection | None = None
    """Why it cannot be run, if it does not build or load."""
    is_driver_refuted: bool = False
    """Its driver has rejected a case that real processes pass."""

    def with_runtime(self, limits: Limits) -> Limits:
        return replace(
            limits,
            runtime_seconds=self.language.runtime_seconds,
            runtime_megabytes=max(limits.runtime_megabytes, self.language.runtime_megabytes),
            runtime_threads=self.language.runtime_threads,
        )

    def run(self, limits: Limits, input: str, mode: Mode | None = None) -> ProcessResult:
        """Run it in a fresh process."""
        command, limits = self.command(limits), self.with_runtime(limits)
        result = self.workspace.run(command, limits, input.encode(), mode or self.mode)
        return result._replace(stderr=self.rename_files(result.stderr))


def for_command(command: Sequence[str], workspace: Workspace) -> Build:
    """A command needs no building, but the sandbox needs copies of the files that it names."""
    first, *rest = command
    if workspace.sandboxed:
        first = _copied_in(first, workspace) if os.sep in first else first
        rest = [_copied_in(word, workspace) for word in rest]
    if Path(first).name == "java":  # Left alone, a JVM sizes its heap from the machine's memory.
        return Build(workspace, lambda to: [first, f"-Xmx{to.megabytes}m", *rest], "command", JAVA)
    return Build(workspace, lambda _: [first, *rest], "command")


def build(
    submission: Submission, puzzle: Puzzle, workspace: Workspace, limits: Limits = DEFAULT_LIMITS
) -> Build:
    """Compile it under the first of its language's standards that takes it, and load it."""
    language, folder, call = submission.language, workspace.inside, Call.of(puzzle)
    program, driver, hint = submission, None, ""
    tool, *flags = _tool(language, workspace)
    if submission.is_class(puzzle):
        program = submission.wrapped(puzzle)
        driver_text = (_DRIVERS / language.driver).read_text()
        program = replace(program, files={**program.files, language.driver: driver_text})
        driver, hint = partial(language.drive, tool, folder), f" The judge calls {call}."
    workspace.write(program.files)
    run = partial(language.run, tool, program, folder)
    built = Build(workspace, run, "command" if language is SCRIPT else "solution", language, driver)
    built.main, built.rename_files = submission.main, partial(_rename_files, submission, folder)

    def failed(message: str, output: str = "", code: str = "compile_error") -> Build:
        shown = output[:_DIAGNOSTICS_CHARACTERS]
        built.failure = Rejection(params=None, code=code, message=message, output=shown)
        return built

    errors = {}
    # Python's check writes nothing, which saves starting a second sandbox that may write.
    build_mode: Mode = "solution" if language is PYTHON else "build"
    for standard, flag in _standards(language, flags).items():
        command = [*language.compile(tool, program, folder), *flag.split(), *flags]
        result = workspace.run(command, COMPILER_LIMITS, mode=build_mode)
        diagnostics = built.rename_files(result.stderr)
        if result.fault is None:
            break
        if result.fault.code != "crashed":
            return failed(f"{Path(tool).name} was stopped. {result.fault.message}")
        errors[standard] = diagnostics
    else:
        # The standard with the fewest errors is most likely the one that the author wrote for.
        standard = min(errors, key=lambda standard: errors[standard].count("error"))
        return failed(f"It does not compile as {standard}.{hint}", errors[standard])

    # Python and Java only notice that the class or its method is missing when they run.
    if driver and language is not CPP and (loaded := built.run(limits, "")).fault:
        if loaded.fault.code == "crashed":
            return failed(f"{standard} cannot load it.{hint}", loaded.stderr)
        return failed(loaded.fault.message, loaded.stderr, loaded.fault.code)
    return replace(built, standard=standard, warnings=_warnings(language, diagnostics))


def _copied_in(word: str, workspace: Workspace) -> str:
    if not os.path.isfile(word) or sandbox.is_visible(Path(word).absolute()):  # noqa: PTH113
        return word
    workspace.write({Path(word).name: Path(word).read_bytes()})
    return str(workspace.inside / Path(word).name)


def _tool(language: Language, workspace: Workspace) -> list[str]:
    """The path of the compiler or interpreter, and the flags that the user has chosen for it."""
    if language is PYTHON:
        return [workspace.python()]
    try:
        chosen = shlex.split(os.environ.get(language.variable, ""))
    except ValueError as error:
        raise InvalidInput(f"Cannot read the command in {language.variable}: {error}.") from None
    names = chosen[:1] or language.tools
    if found := next(filter(None, map(workspace.find, names)), None):
        return [found, *chosen[1:]]
    where = " in the sandbox, which shows only /usr" * workspace.sandboxed
    raise InvalidInput(
        f"No {language.name} compiler was found{where}. Install {' or '.join(names)}."
    )


def _standards(language: Language, flags: list[str]) -> dict[str, str]:
    """A standard that the user has chosen is the only one tried."""
    chosen = [flag for flag in flags if flag.startswith("-std=")][-1:]
    return {language.name + flag[-2:]: flag for flag in chosen} or dict(language.standards)


def _rename_files(submission: Submission, folder: Path, text: str) -> str:
    is_lone = PurePath(submission.name).name == submission.main
    copy = re.escape(f"{folder}/{submission.entry}")
    text = re.sub(rf"{copy}(\.h)?", lambda _: submission.name if is_lone else submission.main, text)
    return text.replace(f"{folder}/", "")


def _warnings(language: Language, diagnostics: str) -> list[str]:
    lines = dict.fromkeys(line for line in diagnostics.splitlines() if len(line) < 10_000)
    found = [line for line in lines if re.search(language.warning, line)]
    return [line[:_WARNING_CHARACTERS] for line in found[:_WARNINGS]]
