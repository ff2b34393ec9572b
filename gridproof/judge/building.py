"""Turn a source file, or the words of a command, into something that is ready to run."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gridproof.engine import frames
from gridproof.engine.sweeping import engine_for
from gridproof.errors import InvalidInput
from gridproof.judge import sandbox
from gridproof.judge.languages import JAVA, PYTHON, Language
from gridproof.judge.limits import Fault, Limits
from gridproof.judge.process import Process
from gridproof.judge.sources import Source, class_name
from gridproof.judge.workspace import Workspace
from gridproof.puzzle import Puzzle

_DRIVERS = Path(__file__).parent / "drivers"
_COMPILER_LIMITS = Limits(seconds=60, megabytes=2048)
_DIAGNOSTICS_CHARACTERS = 4000
_WARNINGS, _WARNING_CHARACTERS = 20, 500
_DRIVER_STARTS = 5  # Loading a driver can take as long as so many starts of its runtime.
_MEGABYTES = "\0"  # Stands for the memory limit until that is known. No real word contains it.


@dataclass(frozen=True)
class Build:
    """It does not depend on the limits, so one build serves any number of judgings."""

    words: Sequence[str]
    language: Language | None = None
    is_class: bool = False
    standard: str | None = None
    warnings: list[str] = field(default_factory=list)

    def command(self, limits: Limits) -> list[str]:
        return [word.replace(_MEGABYTES, str(limits.megabytes)) for word in self.words]

    def with_runtime(self, limits: Limits) -> Limits:
        if self.language is None:
            return limits
        seconds, megabytes = self.language.runtime_seconds, self.language.runtime_megabytes
        seconds *= _DRIVER_STARTS if self.is_class else 1
        return replace(limits, runtime_seconds=seconds, runtime_megabytes=megabytes)


def adopt(words: Sequence[str], workspace: Workspace) -> Build:
    """A command needs no building, but the sandbox needs copies of the files that it names."""
    if workspace.sandboxed:
        is_path = [os.sep in words[0], *(True for _ in words[1:])]
        words = [
            _inside(w, workspace) if path else w for w, path in zip(words, is_path, strict=True)
        ]
    if Path(words[0]).name == "java":  # Left alone, a JVM sizes its heap from the machine's memory.
        return Build([words[0], f"-Xmx{_MEGABYTES}m", *words[1:]], JAVA)
    return Build(words)


def build(source: Source, puzzle: Puzzle, workspace: Workspace, *, as_class: bool) -> Build:
    """Raise a Fault if the source compiles under none of its language's standards."""
    language = source.language
    tool, *flags = _tool(language, workspace)
    copy = _lay_out(source, workspace.folder)
    fields = {
        "tool": tool,
        "tools": Path(tool).resolve().parent,
        "folder": workspace.folder,
        "source": copy,
        "name": source.name,
        "beside": workspace.folder if workspace.sandboxed else Path(source.name).parent,
        "class_name": class_name(puzzle),
        "method": engine_for(puzzle).topcoder_method,
        "arguments": ", ".join(f"arguments[{i}]" for i in range(len(puzzle.parameters))),
        "megabytes": _MEGABYTES,
    }

    def fill(template: str, standard: str = "") -> list[str]:
        return [word.format(**fields, standard=standard) for word in template.split()]

    template = language.compile_class if as_class else language.compile_program
    run = fill(language.run_class if as_class else language.run_program)
    failures = {}
    for standard, flag in _standards(language, flags).items():
        fault, said = (
            _compile([*fill(template, flag), *flags], workspace) if template else (None, "")
        )
        said = said.replace(str(copy), source.name)
        if fault is None:
            return Build(run, language, as_class, standard, _warnings(language, said))
        if fault.code != "crashed":
            raise Fault("compile_error", f"{Path(tool).name} was stopped. {fault.message}")
        failures[standard] = said
    # The standard with the fewest errors is most likely the one that the author wrote for.
    standard = min(failures, key=lambda standard: failures[standard].count("error"))
    message = f"It does not compile as {standard}. {expected_call(puzzle) * as_class}".strip()
    raise Fault("compile_error", message, failures[standard][:_DIAGNOSTICS_CHARACTERS])


def expected_call(puzzle: Puzzle) -> str:
    method, parameters = engine_for(puzzle).topcoder_method, ", ".join(puzzle.parameters)
    return f"The judge calls {class_name(puzzle)}().{method}({parameters})."


def _lay_out(source: Source, folder: Path) -> Path:
    """Copy the source and the driver to `folder`, which is all that the sandbox shows of ours."""
    copy, driver = folder / source.file_name(), folder / "driver"
    files = {copy: source.text.encode() + b"\n"}
    files |= {driver / name: (_DRIVERS / name).read_bytes() for name in source.language.driver}
    if source.language is PYTHON:
        files[driver / "gridproof_frames.py"] = Path(frames.__file__).read_bytes()
    driver.mkdir()
    driver.chmod(0o755)  # Whatever the umask, the sandbox's user must be able to read these.
    for path, data in files.items():
        path.write_bytes(data)
        path.chmod(0o644)
    return copy


def _inside(word: str, workspace: Workspace) -> str:
    if not os.path.isfile(word) or sandbox.shows(Path(word).absolute()):  # noqa: PTH113
        return word
    copy = Path(shutil.copyfile(word, workspace.folder / Path(word).name))
    copy.chmod(0o755)
    return str(copy)


def _tool(language: Language, workspace: Workspace) -> list[str]:
    """The path of the compiler or interpreter, and the flags that the user has chosen for it."""
    if language is PYTHON and not workspace.sandboxed:
        return [sys.executable]
    try:
        chosen = shlex.split(os.environ.get(language.variable, ""))
    except ValueError as error:
        raise InvalidInput(f"Cannot read the command in {language.variable}: {error}.") from None
    names = chosen[:1] or language.tools
    if found := next(filter(None, map(workspace.find, names)), None):
        return [found, *chosen[1:]]
    where = " in the sandbox" * workspace.sandboxed
    raise InvalidInput(
        f"No {language.name} compiler was found{where}. Install {' or '.join(names)}."
    )


def _standards(language: Language, flags: list[str]) -> dict[str, str]:
    """A standard that the user has chosen is the only one tried."""
    chosen = [flag for flag in flags if flag.startswith("-std=")][-1:]
    return {f"C++{flag.rpartition('+')[2]}": flag for flag in chosen} or dict(language.standards)


def _compile(command: list[str], workspace: Workspace) -> tuple[Fault | None, str]:
    with Process(command, _COMPILER_LIMITS, workspace, building=True) as process:
        try:
            process.send(b"", last=True)
            process.finish()
        except Fault as fault:
            return fault, process.stderr.decode(errors="replace")
    return None, process.stderr.decode(errors="replace")


def _warnings(language: Language, diagnostics: str) -> list[str]:
    lines = dict.fromkeys(line for line in diagnostics.splitlines() if len(line) < 10_000)
    found = [line for line in lines if language.warning and re.search(language.warning, line)]
    return [line[:_WARNING_CHARACTERS] for line in found[:_WARNINGS]]
