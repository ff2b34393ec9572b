"""Turn a source file with a Topcoder-style class into the command that runs its driver."""

import os
import platform
import re
import shlex
import shutil
import sys
from pathlib import Path

from gridproof.engine.sweeping import engine_for
from gridproof.errors import InvalidInput
from gridproof.judge.driver import Driver
from gridproof.judge.limits import MEGABYTE, Fault, Limits
from gridproof.judge.process import Process
from gridproof.judge.workspace import Workspace
from gridproof.puzzle import Puzzle
from gridproof.reading.text import decode

_DRIVERS = Path(__file__).parent / "drivers"
_CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".hpp", ".h")
_SOURCE_BYTES = 64 * MEGABYTE
# The driver's loops over an answer need vectorising, which GCC's -O2 leaves out.
_COMPILER_FLAGS = ("-std=gnu++17", "-O2", "-ftree-vectorize", "-pthread", "-w")
_COMPILER_LIMITS = Limits(seconds=60, megabytes=2048)
_DIAGNOSTICS_CHARACTERS = 4000


def build(source: Path, puzzle: Puzzle, limits: Limits, workspace: Workspace) -> list[str]:
    """Raise a Fault if the solution does not compile, or fails before its first case."""
    if source.suffix.lower() == ".py":
        return _build_python(source, puzzle, limits, workspace)
    if source.suffix.lower() in _CPP_SUFFIXES:
        return _build_cpp(source, puzzle, limits, workspace)
    raise InvalidInput(
        f"{str(source)!r} is not a .py or .cpp file. To run a program, put its command after --, "
        f"as in: gridproof judge {puzzle.id} -- ./solution"
    )


def _build_python(source: Path, puzzle: Puzzle, limits: Limits, workspace: Workspace) -> list[str]:
    text = workspace.folder / "solution.py"
    text.write_text(_read(source), "utf-8")
    command = [sys.executable, "-P", "-B", "-m", "gridproof.judge.drivers.python", str(text)]
    command += [str(source), _class_name(puzzle), engine_for(puzzle).topcoder_method]
    try:
        _try_loading(command, limits, workspace)
    except Fault as fault:
        if fault.code != "crashed":
            raise
        message = f"Python {platform.python_version()} cannot load it. {_expected(puzzle)}"
        raise Fault("compile_error", message, fault.output) from None
    return command


def _build_cpp(source: Path, puzzle: Puzzle, limits: Limits, workspace: Workspace) -> list[str]:
    # The compiler's messages should name the user's file, not our copy of it.
    name = re.sub(rb'["\\\0-\x1f]', lambda match: b"\\%03o" % ord(match[0]), os.fsencode(source))
    text = b'#line 1 "%s"\n%s\n' % (name, _read(source).encode())
    (workspace.folder / "solution.cpp").write_bytes(text)

    program = str(workspace.folder / "solution")
    compiler, *chosen_flags = _compiler()
    command = [compiler, *_COMPILER_FLAGS, *chosen_flags]
    arguments = ", ".join(f"arguments[{i}]" for i in range(len(puzzle.parameters)))
    command += [f"-DGRIDPROOF_CLASS={_class_name(puzzle)}"]
    command += [f"-DGRIDPROOF_CALL={engine_for(puzzle).topcoder_method}({arguments})"]
    command += ["-iquote", str(workspace.folder), "-iquote", str(source.parent)]
    command += [str(_DRIVERS / "driver.cpp"), str(_DRIVERS / "call.cpp"), "-o", program]
    with Process(command, _COMPILER_LIMITS, workspace) as process:
        try:
            process.send(b"", last=True)
            process.finish()
        except Fault as fault:
            cause = _expected(puzzle) if fault.code == "crashed" else fault.message
            # Unlike a program's, a compiler's first words are the ones that matter.
            diagnostics = process.stderr.decode(errors="replace")[:_DIAGNOSTICS_CHARACTERS]
            raise Fault("compile_error", f"{compiler} failed. {cause}", diagnostics) from None
    _try_loading([program], limits, workspace)
    return [program]


def _try_loading(command: list[str], limits: Limits, workspace: Workspace) -> None:
    with Driver(command, limits, workspace) as driver:
        driver.start()


def _read(source: Path) -> str:
    try:
        with source.open("rb") as file:
            data = file.read(_SOURCE_BYTES + 1)
        if len(data) > _SOURCE_BYTES:
            raise InvalidInput(f"{str(source)!r} is larger than {_SOURCE_BYTES // MEGABYTE} MB.")
        return decode(data)
    except OSError as error:
        raise InvalidInput(f"Cannot read {str(source)!r}: {error.strerror}.") from None


def _compiler() -> list[str]:
    try:
        chosen = shlex.split(os.environ.get("CXX", ""))
    except ValueError as error:
        raise InvalidInput(f"Cannot read the command in CXX: {error}.") from None
    found = chosen or [name for name in ("g++", "clang++", "c++") if shutil.which(name)][:1]
    if not found:
        raise InvalidInput("No C++ compiler was found. Install g++ or clang++, or name one in CXX.")
    return found


def _class_name(puzzle: Puzzle) -> str:
    return "".join(word.capitalize() for word in puzzle.id.split("-"))


def _expected(puzzle: Puzzle) -> str:
    method, parameters = engine_for(puzzle).topcoder_method, ", ".join(puzzle.parameters)
    return f"The judge calls {_class_name(puzzle)}().{method}({parameters})."
