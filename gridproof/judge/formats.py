"""The one reader and writer of a contest's input and output files.

A puzzle gives its format as a `Layout` or as four hooks. With neither, the format is plain: an
input is the parameters of one instance, and the whole output is its answer.

Contest packages carry a copy of this file, so it keeps to what Python 3.8 can run. It imports only
what they carry too.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any

from gridproof.errors import InvalidInput, MalformedAnswer, PluginError, excerpt
from gridproof.puzzle import Impossible
from gridproof.reading import notation
from gridproof.reading.text import decode

if TYPE_CHECKING:
    from gridproof.puzzle import Answer, Layout, Puzzle
    from gridproof.space import Params

#: Old editors end a file with Ctrl-Z.
_WORD = re.compile(r"[^\s,;\x1a]+")
_INTEGER = re.compile("[+-]?[0-9]{1,1000}")
_NO_INTEGER = re.compile(r"(?<!\S)(?![+-]?[0-9]+(?!\S))\S+")
#: Hooks that take more cases than this are taken to set no limit, and get the usual number.
_MOST_CASES, _USUAL_CASES = 10_000, 100


def is_claim(answer: Answer | Impossible) -> bool:
    """Whether it says that no answer exists. An empty list does, but an empty text does not."""
    return isinstance(answer, Impossible) or answer == []


def as_lines(cases: Sequence[Params]) -> str:
    return "".join(" ".join(map(str, case.values())) + "\n" for case in cases)


class Format:
    """With `counted`, a list of integers begins with how many follow."""

    #: Whether the time limit holds for each case of an input, and not for all of them together.
    is_timed_by_case = False

    def __init__(self, puzzle: Puzzle, counted: bool = False) -> None:
        self.puzzle, self._counted = puzzle, counted
        self._names, self._layout = tuple(puzzle.parameters), puzzle.layout
        #: The most cases that an input may announce on its first line, if it has such a line.
        self._most_announced = puzzle.layout.cases if puzzle.layout else None
        self._has_input_hooks = bool(puzzle.read_input or puzzle.write_input)
        self._has_output_hooks = bool(puzzle.read_output or puzzle.write_output)
        #: Whether this is a contest's own format, and not the plain one.
        self.is_own = bool(self._layout) or self._has_input_hooks or self._has_output_hooks

    def read_input(self, text: str) -> list[Params]:
        """Raise `InvalidInput` if it is malformed. The cases need not be instances."""
        if self._has_input_hooks:
            try:
                cases = list(self._hook("read_input")(text.replace("\r\n", "\n")))
            except PluginError as error:
                raise InvalidInput(str(error)) from None
            if not cases:
                raise InvalidInput("It holds no case.")
            return cases
        words, count, width = _WORD.findall(text), 1, len(self._names)
        if self._most_announced:
            count = _integer("The number of cases", words.pop(0) if words else "")
            if not 1 <= count <= self._most_announced:
                allowed = f"from 1 to {self._most_announced:,} cases"
                raise InvalidInput(f"It must hold {allowed}, not {excerpt(count)}.")
        if len(words) != count * width:
            needed = f"{count * width} number{'s' * (count * width > 1)}, {' '.join(self._names)}"
            each = " for each case" if self._most_announced else ""
            raise InvalidInput(f"It must hold {needed}{each}, not {len(words)}.")
        unread = iter(words)
        return [{name: _integer(name, next(unread)) for name in self._names} for _ in range(count)]

    def write_input(self, cases: Sequence[Params]) -> str:
        if self._has_input_hooks:
            return _ended(self._hook("write_input")(list(cases)))
        return (f"{len(cases)}\n" if self._most_announced else "") + as_lines(cases)

    def read_output(
        self, output: bytes | str, cases: Sequence[Params]
    ) -> list[Answer | Impossible]:
        """An answer for each case. Raises `MalformedAnswer`."""
        text = (decode(output) if isinstance(output, bytes) else output).replace("\r\n", "\n")
        if self._has_output_hooks:
            answers = self._read_with_hook(text, cases)
            _require_count(len(answers), len(cases))
            return answers
        if self._layout and self._layout.prefix:
            parts = _after_prefixes(text, self._layout, len(cases))
        elif self._most_announced or len(cases) > 1:
            parts = _lines(text, len(cases), may_be_blank=self.puzzle.text)
        else:
            return [self._read_part(text)]
        answers = []
        for number, part in enumerate(parts, 1):
            try:
                answers.append(self._read_part(part.strip()))
            except MalformedAnswer as error:
                raise MalformedAnswer(f"Case {number}: {error}") from None
        return answers

    def read_answer(self, text: str) -> Answer | Impossible:
        """One answer by itself, with no prefix. Raises `MalformedAnswer`."""
        if text.strip() == self.puzzle.impossible_word:
            return Impossible() if self.puzzle.text else []
        if self.puzzle.text:
            return text.replace("\r\n", "\n").strip()
        return notation.parse_answer(text, counted=self._counted)

    def write_output(self, answers: Sequence[Answer | Impossible], cases: Sequence[Params]) -> str:
        if self._has_output_hooks:
            if not self.puzzle.text:
                answers = [[] if is_claim(answer) else answer for answer in answers]
            return _ended(self._hook("write_output")(list(answers), list(cases)))
        lines = list(map(self._write_answer, answers))
        if self._layout and self._layout.prefix:
            for i, line in enumerate(lines):
                gap = "\n" if "\n" in line or self._layout.prefix.endswith("\n") else " "
                lines[i] = (_prefix(self._layout, i + 1) + gap + line).rstrip()
        return "".join(line + "\n" for line in lines)

    def capacity(self, case: Params) -> int:
        """How many cases such as this one an input file can hold."""
        if not self._has_input_hooks:
            return self._most_announced or 1
        if self._reads_back([case] * (_MOST_CASES + 1)):
            return _USUAL_CASES
        return len(self.fitting([case] * _MOST_CASES))

    def inputs(self, cases: Sequence[Params]) -> Iterator[tuple[list[Params], str]]:
        """Fill input files with `cases`, in order, and give the cases and the text of each."""
        start, most = 0, self.capacity(cases[0]) if cases else 0
        while start < len(cases):
            together = self.fitting(list(cases[start : start + most]))
            yield together, self.write_input(together)
            start += len(together)

    def full_input(self, cases: Sequence[Params]) -> list[Params]:
        """These cases, cut short or repeated so that they fill one file."""
        return self.fitting(list(islice(cycle(cases), self.capacity(cases[0]))))

    def fitting(self, cases: list[Params]) -> list[Params]:
        """As many of the first cases as one file can hold.

        Hooks need not state their limits, since what is past one does not read back as written.
        """
        if not self._has_input_hooks or self._reads_back(cases):
            return cases
        fits, too_many = 0, len(cases)
        while too_many - fits > 1:
            middle = (fits + too_many) // 2
            if self._reads_back(cases[:middle]):
                fits = middle
            else:
                too_many = middle
        if not fits:
            self.read_input(self.write_input(cases[:1]))  # If a hook raises, that says the most.
            raise PluginError(
                f"The read_input of {self.puzzle.id} does not give back {cases[0]} as its "
                "write_input wrote it."
            )
        return cases[:fits]

    def _reads_back(self, cases: list[Params]) -> bool:
        try:
            text = self.write_input(cases)
            return not self.puzzle.read_input or self.read_input(text) == cases
        except (PluginError, ValueError):
            return False

    def _read_with_hook(self, text: str, cases: Sequence[Params]) -> list[Answer | Impossible]:
        """Whatever goes wrong in the hook is the output's fault."""
        hook = self._hook("read_output")
        try:
            return [self._from_hook(answer) for answer in hook(text, list(cases))]
        except Exception as error:
            cause = str(error).split("failed in read_output: ")[-1]
            cause = re.sub("^ValueError: ", "", cause)[:500]
            raise MalformedAnswer(f"The output cannot be read: {cause}") from None

    def _from_hook(self, answer: Any) -> Answer | Impossible:
        if isinstance(answer, Impossible):
            return Impossible() if self.puzzle.text else []
        return self.read_answer(answer) if self.puzzle.text else list(map(operator.index, answer))

    def _read_part(self, part: str) -> Answer | Impossible:
        """A contest takes bare numbers only, and no empty list in place of its word."""
        word = self.puzzle.impossible_word
        if not word or self.puzzle.text or part.strip() == word:
            return self.read_answer(part)
        numbers = self.read_answer(part) if part.strip() else []
        if not numbers:
            raise MalformedAnswer(f"It has no numbers. Write {word} to claim that none exists.")
        if stray := _NO_INTEGER.search(part):
            rule = "Numbers are separated by white space only."
            raise MalformedAnswer(f"{excerpt(stray[0])} is not an integer. {rule}")
        return numbers

    def _write_answer(self, answer: Answer | Impossible) -> str:
        if isinstance(answer, str):
            return answer.strip()
        if isinstance(answer, Impossible) or not answer:
            return self.puzzle.impossible_word or notation.format_answer([])
        return " ".join(map(str, answer)) if self._layout else notation.format_answer(answer)

    def _hook(self, name: str) -> Any:
        hook = getattr(self.puzzle, name)
        if hook is None:
            raise PluginError(f"The plug-in {self.puzzle.id} has its own format, but no {name}.")
        return hook


class BatchFormat(Format):
    """The plain format with many cases to an input, and a line for each case and each answer."""

    is_timed_by_case = True

    def capacity(self, case: Params) -> int:
        return _MOST_CASES


def _prefix(layout: Layout, number: int) -> str:
    return layout.prefix.replace("{}", str(number)).strip()


def _after_prefixes(text: str, layout: Layout, count: int) -> list[str]:
    """What stands between each case's prefix and the next one's. A prefix begins a line."""
    parts, start = [], 0
    for number in range(1, count + 2):
        prefix = _prefix(layout, number)
        found = re.compile(rf"(?m)^[ \t]*{re.escape(prefix)}").search(text, start)
        if number > count and found:
            raise MalformedAnswer(f"The output goes on after the last case, with {prefix!r}.")
        if number <= count and not found:
            raise MalformedAnswer(f"The output has no line that begins with {prefix!r}.")
        parts.append(text[start : found.start() if found else None])
        start = found.end() if found else start
    if parts[0].strip():
        raise MalformedAnswer(f"The output has {excerpt(parts[0].strip())} before the first case.")
    return parts[1:]


def _lines(text: str, count: int, may_be_blank: bool) -> list[str]:
    """A line for each case. Blank lines are answers only if there are too few without them."""
    lines = text.split("\n")
    filled = [line for line in lines if line.strip()]
    if may_be_blank and len(filled) < count <= len(lines) and not "".join(lines[count:]).strip():
        return lines[:count]
    _require_count(len(filled), count)
    return filled


def _require_count(answers: int, cases: int) -> None:
    if answers != cases:
        raise MalformedAnswer(f"The output answers {answers:,} of {cases:,} cases.")


def _integer(what: str, word: str) -> int:
    if not _INTEGER.fullmatch(word):
        raise InvalidInput(f"{what} must be a whole number, not {excerpt(word)}.")
    return int(word)


def _ended(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"
