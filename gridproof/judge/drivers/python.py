"""The driver for a class written in Python."""

import os
import random
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO, NoReturn

from gridproof.engine.frames import answer_frame, end_frame, take_pipes


def main(text_path: str, source_path: str, class_name: str, method: str) -> None:
    requests, replies = take_pipes()
    solution = _load(Path(text_path).read_text("utf-8"), source_path, class_name, method)

    def solve(*arguments: int) -> object:
        return getattr(solution(), method)(*arguments)

    seeded = random.getstate()
    _send(replies, end_frame())
    for request in requests:
        if (child := os.fork()) == 0:
            random.setstate(seeded)  # a fork reseeds it, and the solution may have chosen a seed
            _answer(request, solve, replies)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        _send(replies, end_frame(status))


def _load(text: str, path: str, class_name: str, method: str) -> Any:
    """Import the file under another name than `__main__`, so that its own tests stay put."""
    module = sys.modules["solution"] = ModuleType("solution")
    module.__file__, sys.argv = path, [path]
    sys.path.insert(0, str(Path(path).absolute().parent))
    try:
        exec(compile(text, path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        _die(error)
    if not hasattr(module, class_name):
        sys.exit(f"There is no class {class_name}.")
    if not hasattr(getattr(module, class_name), method):
        sys.exit(f"The class {class_name} has no method {method}.")
    sys.stdout.flush()
    return getattr(module, class_name)


def _answer(request: bytes, solve: Callable[..., object], replies: BinaryIO) -> NoReturn:
    first, count, _, *described = map(int, request.split())
    ranges = list(zip(described[::3], described[1::3], described[2::3], strict=True))
    try:
        for number in range(first, first + count):
            arguments: list[int] = []
            for start, step, length in reversed(ranges):
                number, place = divmod(number, length)
                arguments.insert(0, start + step * place)
            _send(replies, answer_frame(solve(*arguments)))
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
