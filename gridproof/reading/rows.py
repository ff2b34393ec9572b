"""What a row holds, in any format, and what its cells mean."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from gridproof.errors import InvalidInput, excerpt
from gridproof.puzzle import Puzzle
from gridproof.reading.columns import ANSWER, Layout
from gridproof.space import Params, parse_params

SkipReason: TypeAlias = Literal["title", "units", "totals", "comment"]

_DECIMAL = re.compile(r"\d{1,30}(?:[.,]\d{0,30})?(?:[eE][+-]?\d{1,2})?")
_MAYBE_THOUSANDS = re.compile(r"\d{1,3}[.,]000")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
#: What a spreadsheet makes of an answer such as `0,1` or `1 2 3`.
_CONVERSIONS = {
    "a date": rf"\d+[-/.]\d+[-/.]\d+(?:[ T][\d:.]+)?|\d+[-. ]+{_MONTH}[-\d]*|{_MONTH}[- ]\d+",
    "a time": r"\d+:\d\d(?::[\d.]+)?",
    "a decimal": r"-?\d+\.\d+|\d(?:[.,]\d+)?e[+-]\d+",
}


class BrokenRow(Exception):
    """A row cannot be cut into cells. The rest of the file still can."""


class Skipped(NamedTuple):
    """A line that belongs to the table's layout and is nobody's answer."""

    line: int
    reason: SkipReason
    text: str


@dataclass(slots=True)
class Row:
    line: int
    layout: Layout
    cells: list[str]
    """A broken row keeps the cells before the fault, which may say whose it is."""
    fault: str | None = None

    def cell(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""

    def get(self, column: str) -> str | None:
        """A parameter or the answer, unless the row has no such cell."""
        place = self.layout.places.get(column)
        return None if place is None or place >= len(self.cells) else self.cells[place]

    @property
    def answer(self) -> str | None:
        return None if self.fault else self.get(ANSWER)

    def params(self, puzzle: Puzzle, max_cells: int) -> Params:
        given = {
            name: as_digits(name, text)
            for name in puzzle.parameters
            if (text := (self.get(name) or "").strip())
        }
        return parse_params(puzzle, given, max_cells)

    def conversion(self, column: str | None) -> str:
        """A sentence to add to a message, if a spreadsheet seems to have changed the cell."""
        text = (self.get(column or "") or "")[:100].strip()
        for kind, pattern in _CONVERSIONS.items():
            if re.fullmatch(pattern, text, re.IGNORECASE):
                return (
                    f" A spreadsheet may have turned this cell into {kind}. "
                    "Format the column as text, and enter it again."
                )
        return ""


def storable(text: str, width: int) -> str:
    """Bound `text`, and replace what a database or a terminal would choke on."""
    if len(text) > width:
        text = text[: width - 1] + "…"
    if text.isprintable():
        return text
    return "".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def one_line(text: str, width: int) -> str:
    return storable(" ".join(text[: 2 * width].split()), width)


def as_digits(name: str, text: str) -> str:
    """Spreadsheets write 3 as 3.0, 3,00 or 3.00E+00. What is not a whole number stays as it is."""
    if (text.isascii() and text.isdigit()) or not _DECIMAL.fullmatch(text):
        return text
    if _MAYBE_THOUSANDS.fullmatch(text):
        raise InvalidInput(
            f"{name} is {excerpt(text)}, which may or may not mean thousands. Write digits only."
        )
    value = Fraction(text.replace(",", "."))
    return str(value) if value.denominator == 1 else text
