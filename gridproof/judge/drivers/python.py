"""The driver for Python. It runs as a script, with only the standard library and `frames`."""

import os
import random
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any, BinaryIO, NoReturn

if TYPE_CHECKING:
    from gridproof.engine.frames import HEADER, Frame, answer_frame, end_frame, take_pipes
else:  # The build puts a copy beside this script, since the sandbox does not show gridproof.
    from gridproof_frames import HEADER, Frame, answer_frame, end_frame, take_pipes


def main(copy: str, path: str, mode: str, *names: str) -> None:
    """`mode` is `check` for the syntax alone, `program`, or `class` with its name and method."""
    try:
        code = compile(Path(copy).read_text("utf-8"), path, "exec", dont_inherit=True)
    except Exception as error:
        _die(error)
    if mode == "program":
        _load(code, "__main__")
    elif mode == "class":
        _serve(code, *names)


def _serve(code: CodeType, class_name: str, method: str) -> None:
    requests, replies = take_pipes()
    module = _load(code, "solution")  # Under this name, the file's own tests do not run.
    if not hasattr(module, class_name):
        sys.exit(f"There is no class {class_name}.")
    solution = getattr(module, class_name)
    if not hasattr(solution, method):
        sys.exit(f"The class {class_name} has no method {method}.")
    sys.stdout.flush()

    def solve(*arguments: int) -> object:
        return getattr(solution(), method)(*arguments)

    seeded = random.getstate()
    _send(replies, end_frame())
    for request in requests:
        if (child := os.fork()) == 0:
            random.setstate(seeded)  # A fork reseeds it, and the solution may have chosen a seed.
            _answer(request, solve, replies)
        _send(replies, end_frame(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])))


def _load(code: CodeType, name: str) -> Any:
    module = sys.modules[name] = ModuleType(name)
    module.__file__, sys.argv = code.co_filename, [code.co_filename]
    sys.path[0] = str(Path(code.co_filename).absolute().parent)
    try:
        exec(code, vars(module))
    except Exception as error:
        _die(error)
    return module


def _answer(request: bytes, solve: Callable[..., object], replies: BinaryIO) -> NoReturn:
    first, count, _, *described = map(int, request.split())
    ranges = list(zip(described[::3], described[1::3], described[2::3], strict=True))
    slowest = -1
    try:
        for position in range(count):
            number, arguments = first + position, []
            for start, step, length in reversed(ranges):
                number, place = divmod(number, length)
                arguments.append(start + step * place)
            began = time.process_time_ns()
            answer = solve(*reversed(arguments))
            if (took := (time.process_time_ns() - began) // 1000) > slowest:
                replies.write(HEADER.pack(Frame.TIME, position, slowest := took))
            _send(replies, answer_frame(answer))
    except Exception as error:
        _die(error)
    os._exit(0)


def _send(replies: BinaryIO, frame: bytes) -> None:
    replies.write(frame)
    replies.flush()


def _die(error: Exception) -> NoReturn:
    """Show the traceback from where the solution's own code begins."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    sys.stdout.flush()
    traceback.print_exception(type(error), error, frames)
    os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
