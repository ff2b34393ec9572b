"""The text of a contest's input and output files: a puzzle's own formats, or the plain ones.

A plain input is the parameters of one instance, and a plain output is its answer in any notation.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from gridproof.engine.checking import read_answer
from gridproof.errors import InvalidInput, MalformedAnswer, PluginError
from gridproof.puzzle import Puzzle
from gridproof.reading import notation
from gridproof.reading.text import decode
from gridproof.space import MAX_CELLS, Params, check_params, describe, parse_params

_WORD = re.compile(r"[^\s,;\ufeff\x1a]+")


class Format:
    def __init__(self, puzzle: Puzzle, counted: bool = False) -> None:
        self.puzzle, self._counted = puzzle, counted
        self._own_input = bool(puzzle.read_input or puzzle.write_input)
        self._own_output = bool(puzzle.read_output or puzzle.write_output)
        self.is_own = self._own_input or self._own_output

    def read_input(self, text: str, max_cells: int = MAX_CELLS) -> list[Params]:
        """The cases in an input file. Raises `InvalidInput` unless each is an instance."""
        if not self._own_input:
            return [self._read_plain_input(text, max_cells)]
        try:
            cases = self._hook("read_input")(_with_plain_line_ends(text))
        except PluginError as error:
            raise InvalidInput(str(error)) from None
        if not cases:
            raise InvalidInput("It holds no case.")
        return [self._checked(n, case, max_cells) for n, case in enumerate(cases, 1)]

    def write_input(self, cases: Sequence[Params]) -> str:
        if self._own_input:
            return _ended(self._hook("write_input")(list(cases)))
        return "".join(" ".join(map(str, case.values())) + "\n" for case in cases)

    def read_output(self, output: bytes | str, cases: Sequence[Params]) -> list[list[int]]:
        """An answer for each case. Whatever goes wrong in a hook is the output's fault."""
        text = decode(output) if isinstance(output, bytes) else output
        if self._own_output:
            hook = self._hook("read_output")
            try:
                answers = list(hook(_with_plain_line_ends(text), list(cases)))
            except Exception as error:
                cause = str(error).partition("failed in read_output: ")[2] or repr(error)
                cause = cause.removeprefix("ValueError: ")
                raise MalformedAnswer(f"The output cannot be read: {cause}") from None
        else:
            answers = [text] if len(cases) == 1 else list(filter(str.strip, text.splitlines()))
        if len(answers) != len(cases):
            raise MalformedAnswer(f"The output answers {len(answers):,} of {len(cases):,} cases.")
        return [read_answer(answer, self._counted) for answer in answers]

    def write_output(self, answers: Sequence[Sequence[int]], cases: Sequence[Params]) -> str:
        if self._own_output:
            return _ended(self._hook("write_output")(list(map(list, answers)), list(cases)))
        return "".join(notation.format_answer(answer) + "\n" for answer in answers)

    def inputs(
        self, cases: Sequence[Params], most: int = 100
    ) -> Iterator[tuple[list[Params], str]]:
        """Share `cases` out among input files, and give the cases and the text of each.

        A file holds what reads back as it was written. That finds a format's limits, such as one
        case to a file, without the puzzle having to state them.
        """
        start, most = 0, most if self._own_input else 1
        while group := list(cases[start : start + most]):
            try:
                yield group, self._faithful_input(group)
                start += len(group)
            except (InvalidInput, PluginError):
                if len(group) == 1:
                    raise
                most = len(group) // 2

    def _faithful_input(self, cases: list[Params]) -> str:
        text = self.write_input(cases)
        if self.puzzle.read_input and self.read_input(text, max_cells=2**62) != cases:
            raise PluginError(
                f"The read_input of {self.puzzle.id} does not give back {describe(cases[0])} "
                "as its write_input wrote it."
            )
        return text

    def _read_plain_input(self, text: str, max_cells: int) -> Params:
        words, names = _WORD.findall(text), self.puzzle.parameters
        if len(words) != len(names):
            needed = f"{len(names)} number{'s' * (len(names) > 1)}, {' '.join(names)}"
            raise InvalidInput(f"It must hold {needed}, not {len(words)}.")
        return parse_params(self.puzzle, dict(zip(names, words, strict=True)), max_cells)

    def _checked(self, number: int, case: Params, max_cells: int) -> Params:
        try:
            return check_params(self.puzzle, case, max_cells)
        except InvalidInput as error:
            raise InvalidInput(f"Case {number}: {error}") from None

    def _hook(self, name: str) -> Callable[..., Any]:
        hook: Callable[..., Any] | None = getattr(self.puzzle, name)
        if hook is None:
            raise PluginError(f"The plug-in {self.puzzle.id} has its own format, but no {name}.")
        return hook


def name_case(cases: Sequence[Params], i: int) -> str:
    """Cases count from 1, as they do in contests."""
    return f"Case {i + 1} of {len(cases)} ({describe(cases[i])})"


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n")


def _ended(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"
