"""Read answers as people write them, and write them as Topcoder does.

    answer = ["Returns:"] [count] (items | opener items closer)
    items  = {integer gap} | {opener integer gap integer gap closer gap}
    gap    = white space, with at most one comma or semicolon in it

Brackets may be round, square or curly. An empty answer must have them: blank text is malformed.

Contest packages carry a copy of this file, so it keeps to what Python 3.8 can run.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from gridproof.errors import MalformedAnswer, excerpt

#: As many as a parameter may have, and far fewer than make `int` slow.
_MAX_DIGITS = 500
_CLOSERS = {"{": "}", "[": "]", "(": ")"}

_WORD = r"[^\s,;{}\[\]()]"
_GAP = r"\s*(?:[,;]\s*)?"
_ITEM = rf"[+-]?[0-9]{{1,{_MAX_DIGITS}}}(?!{_WORD}){_GAP}"
_PAIR = "|".join(rf"\{start}\s*{_ITEM}{_ITEM}\{end}" for start, end in _CLOSERS.items())

_LABEL = re.compile(r"\s*(?:returns?\s*:\s*)?", re.IGNORECASE)
_INTEGER = re.compile(_ITEM)
_BARE_PAIRS = re.compile(rf"(?:{_PAIR}){_GAP}[{{\[(]")
# Runs are matched and converted in C. Bounding them bounds the memory for both.
_INTEGERS = re.compile(rf"(?:{_ITEM}){{1,2000}}")
_PAIRS = re.compile(rf"(?:(?:{_PAIR}){_GAP}){{1,1000}}")
_SPACE = re.compile(r"\s*")
_END = re.compile(r"[;,]?\s*\Z")
_TOKEN = re.compile(rf"{_WORD}{{1,{2 * _MAX_DIGITS}}}|.")
_PUNCTUATION_TO_SPACE = str.maketrans(dict.fromkeys(",;{}[]()", " "))
# Three times as fast as `int`, and a long answer shares these objects instead of making millions.
_SMALL_NUMBERS = {str(number): number for number in range(1000)}
#: Equal numbers in a long answer become one object.
shared_int = lru_cache(2**16)(int)


def format_answer(answer: Iterable[int]) -> str:
    numbers = ", ".join(map(str, answer))
    return f"{{{numbers} }}" if numbers else "{ }"


def parse_answer(text: str, *, counted: bool = False) -> list[int]:
    """Return the answer's numbers, or raise `MalformedAnswer` with the position of the fault.

    If `counted`, the first number must say how many follow, and is left out.
    """
    reader = _Reader(text)
    if reader.position == len(text):
        nothing = "0" if counted else "{ }"
        raise MalformedAnswer(f"The answer is blank. Write {nothing} to claim that none exists.")
    if not counted:
        return reader.read_list()

    start = reader.position
    numbers = reader.read(_INTEGER) + reader.read_list()
    if not numbers:
        raise reader.error("a count must come first. Write 0 to claim that none exists", start)
    count = numbers.pop(0)
    if count != len(numbers):
        problem = f"the count is {excerpt(count)}, but the numbers after it come to {len(numbers)}"
        raise reader.error(problem, start)
    return numbers


class _Reader:
    """A position in an answer's text, always past any white space."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self._skip(_LABEL)

    def read_list(self) -> list[int]:
        opened_at = self.position
        closer = None if _BARE_PAIRS.match(self.text, opened_at) else self._open()
        run = _PAIRS if self._next in _CLOSERS else _INTEGERS
        numbers: list[int] = []
        while more := self.read(run):
            numbers += more
        if run is _PAIRS and self._next in _CLOSERS:
            raise self._bad_pair()
        if closer is not None:
            self._close(closer, opened_at)
            if not _END.match(self.text, self.position):
                raise self.error(f"{excerpt(self._token)} comes after the closing {closer!r}")
        elif self._next:
            raise self._unexpected()
        return numbers

    def read(self, pattern: re.Pattern[str]) -> list[int]:
        words = self._skip(pattern).translate(_PUNCTUATION_TO_SPACE).split()
        try:
            return list(map(_SMALL_NUMBERS.__getitem__, words))
        except KeyError:
            return list(map(shared_int, words))

    def error(self, problem: str, position: int | None = None) -> MalformedAnswer:
        position = self.position if position is None else position
        line = self.text.count("\n", 0, position) + 1
        column = position - self.text.rfind("\n", 0, position)
        where = f"Character {column}" if line == 1 else f"Line {line}, character {column}"
        return MalformedAnswer(f"{where} of the answer: {problem}.")

    @property
    def _next(self) -> str:
        return self.text[self.position : self.position + 1]

    @property
    def _token(self) -> str:
        match = _TOKEN.match(self.text, self.position)
        return match[0] if match else ""

    def _skip(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.position)
        skipped = match[0] if match else ""
        self.position += len(skipped)
        return skipped

    def _open(self) -> str | None:
        closer = _CLOSERS.get(self._next)
        if closer is not None:
            self.position += 1
            self._skip(_SPACE)
        return closer

    def _close(self, closer: str, opened_at: int) -> None:
        if not self._next:
            raise self.error(f"this {self.text[opened_at]!r} is never closed", opened_at)
        if self._next != closer:
            raise self._unexpected()
        self.position += 1
        self._skip(_SPACE)

    def _bad_pair(self) -> MalformedAnswer:
        opened_at, closer, size = self.position, self._open(), 0
        while more := self.read(_INTEGERS):
            size += len(more)
        self._close(closer or "", opened_at)
        return self.error(f"an inner list must be a pair, but this one has {size}", opened_at)

    def _unexpected(self) -> MalformedAnswer:
        token = self._token
        if token in (",", ";"):
            return self.error(f"a number is missing before this {token!r}")
        if token in _CLOSERS:
            return self.error(f"expected a number, not {token!r}")
        if token in _CLOSERS.values():
            return self.error(f"this {token!r} does not match an opening bracket")
        if "\0" in token:
            return self.error("found a NUL byte", self.position + token.index("\0"))
        if "\ufffd" in token:
            return self.error("this is not UTF-8 text", self.position + token.index("\ufffd"))
        if _INTEGER.match(token):
            return self.error(f"expected another pair in brackets, not {excerpt(token)}")
        if re.fullmatch("[+-]?[0-9]+", token):
            return self.error(f"this number has more than {_MAX_DIGITS} digits")
        return self.error(f"{excerpt(token)} is not an integer")
