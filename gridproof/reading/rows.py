"""What the readers of all formats share: the text that they read, and the rows that they find."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal, TypeAlias

from gridproof.errors import InvalidInput, excerpt
from gridproof.puzzle import Impossible, Puzzle
from gridproof.reading.columns import Roles
from gridproof.reading.text import one_line
from gridproof.space import Params

SkipReason: TypeAlias = Literal["title", "units", "totals", "comment", "no_student"]
#: An answer as the file has it: text, a list in JSON, or an export's claim that none exists.
WrittenAnswer: TypeAlias = str | list[Any] | Impossible

_PEEK = 2**10
_REST_OF_LINE = re.compile(r"[^\n]+")
_DECIMAL = re.compile(r"[+-]?\d{1,500}(?:[.,]\d{0,30})?(?:[eE][+-]?\d{1,3})?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_THOUSANDS = re.compile(r"[+-]?\d{1,3}(?:(?:[\s'’]\d{3})+|([.,])\d{3}(?:\1\d{3})+)")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
#: What a spreadsheet makes of an answer such as `0,1` or `1 2 3`.
_CONVERSIONS = {
    "a date": rf"\d+[-/.]\d+[-/.]\d+(?:[ T][\d:.]+)?|\d+[-. ]+{_MONTH}[-\d]*|{_MONTH}[- ]\d+",
    "a time": r"\d+:\d\d(?::[\d.]+)?",
    "a decimal": r"-?\d+\.\d+",
    "a rounded number": r"-?\d(?:[.,]\d+)?e[+-]\d+",
}
_FORMAT_AS_TEXT = "Format the column as text, and enter it again."


class BrokenRow(Exception):
    """A row cannot be cut into cells. The rest of the file still can."""


class Source:
    """A place in a text that arrives in pieces. A reader looks ahead, and then moves on."""

    def __init__(
        self, pieces: Iterable[str], row_limit: int, checkpoint: Callable[[], None] = lambda: None
    ) -> None:
        self.row_limit, self.line, self.position = row_limit, 1, 0
        self._pieces, self._checkpoint = filter(None, pieces), checkpoint
        self._text, self._start = "", 0

    def peek(self, size: int = _PEEK) -> str:
        while len(self._text) < self._start + size and (piece := next(self._pieces, "")):
            self._text, self._start = self._text[self._start :] + piece, 0
        return self._text[self._start : self._start + size]

    def beginnings(self) -> Iterator[str]:
        """Ever more of what is left, for a reader that has not found the end of its row yet."""
        size = _PEEK
        yield (text := self.peek(size))
        while len(text) == size:
            if size >= self.row_limit:
                raise BrokenRow(f"The row does not end within {size:,} characters.")
            yield (text := self.peek(size := min(4 * size, self.row_limit)))

    def advance(self, size: int) -> None:
        self._checkpoint()  # A long stretch without any rows can be cancelled too.
        self.line += self._text.count("\n", self._start, self._start + size)
        self._start += size
        self.position += size

    def skip(self, pattern: re.Pattern[str]) -> str:
        """Pass over any number of matches, and return the beginning of what is left."""
        while match := pattern.match(ahead := self.peek()):
            self.advance(match.end())
        return ahead

    def skip_line(self) -> None:
        self.advance(len(self.skip(_REST_OF_LINE)[:1]))


@dataclass
class SkippedRow:
    """A line that is nobody's answer."""

    line: int
    reason: SkipReason
    text: str


@dataclass(slots=True)
class Row:
    line: int
    roles: Roles
    cells: dict[str, str]
    """By title, without the answer. A broken row has those before its fault."""
    answer: WrittenAnswer | None
    """None if the row is broken, or ends too early."""
    fault: str | None = None

    def get(self, role: str) -> str:
        return self.cells.get(self.roles.columns.get(role, ""), "").strip()

    @property
    def has_answer(self) -> bool:
        return (
            bool(self.answer.strip()) if isinstance(self.answer, str) else self.answer is not None
        )

    @property
    def is_blank(self) -> bool:
        """Whether it has neither a parameter nor an answer."""
        return not (self.fault or self.has_answer or any(map(self.get, self.roles.columns)))

    def params(self, puzzle: Puzzle, max_cells: int) -> Params:
        given = {
            name: _digits(name, self.get(name)) for name in puzzle.space.names if self.get(name)
        }
        try:
            return puzzle.space.parse(given, max_cells)
        except InvalidInput as error:
            hint = spreadsheet_hint(given.get(error.field or "", ""))
            raise InvalidInput(f"{error}{hint}") from None


def skipped(
    line: int, reason: SkipReason, cells: Iterable[str], delimiter: str = ","
) -> SkippedRow:
    return SkippedRow(line, reason, one_line(delimiter.join(cells), 100))


def spreadsheet_hint(cell: str) -> str:
    """A sentence to add to a message, if a spreadsheet seems to have changed the cell."""
    for kind, pattern in _CONVERSIONS.items():
        if re.fullmatch(pattern, cell[:100], re.IGNORECASE):
            return f" A spreadsheet may have turned this cell into {kind}. {_FORMAT_AS_TEXT}"
    return ""


def _digits(name: str, cell: str) -> str:
    """Spreadsheets write 3 as 3.0, 3,00 or 3.00E+00. What is not a whole number stays as it is."""
    text = cell.replace("−", "-")
    if text.isascii() and text.removeprefix("-").isdigit():
        return text
    if _THOUSANDS.fullmatch(text):
        return re.sub(r"[^\d-]", "", text)
    if _MAYBE_THOUSANDS.fullmatch(text):
        raise InvalidInput(
            f"{name} is {excerpt(text)}, which may or may not mean thousands. Write digits only."
        )
    if not _DECIMAL.fullmatch(text) or (value := Decimal(text.replace(",", "."))) != int(value):
        return text
    # A float holds 15 digits. A spreadsheet shows only the first few of a number of 12 or more,
    # while R writes 1e+05 for exactly that.
    digits, shown = str(abs(int(value))), len(value.as_tuple().digits)
    is_round_and_short = len(digits) < 12 and len(digits.rstrip("0")) <= 1
    if len(digits) > 15 or (shown < len(digits) and not is_round_and_short):
        raise InvalidInput(
            f"{name} is {excerpt(text)}, which a spreadsheet may have rounded. {_FORMAT_AS_TEXT}"
        )
    return str(int(value))
