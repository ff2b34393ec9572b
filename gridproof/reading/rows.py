"""What a row holds, in any format, and what its cells mean."""

import re
import unicodedata
import zlib
from dataclasses import dataclass, field
from fractions import Fraction

from gridproof.errors import InvalidInput, excerpt
from gridproof.puzzle import Puzzle
from gridproof.space import Params, parse_params

ANSWER = "answer"
NAME = "name"

_MAX_NAME = 100
_IGNORED_IN_HEADINGS = re.compile(r"[\s_'#\ufeff\u200b]+")
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
_DECIMAL = re.compile(r"\d{1,30}(?:[.,]\d{0,30})?(?:[eE][+-]?\d{1,2})?")
_MAYBE_THOUSANDS = re.compile(r"\d{1,3}[.,]000")


class BrokenRow(Exception):
    """A row cannot be cut into cells. The rest of the file still can."""


@dataclass(slots=True)
class Row:
    line: int
    cells: dict[str, str] = field(default_factory=dict)
    """Text by column. A broken row keeps the cells before the fault, which may say whose it is."""
    fault: str | None = None

    def params(self, puzzle: Puzzle, max_cells: int) -> Params:
        given = {
            name: _as_digits(name, text)
            for name in puzzle.parameters
            if (text := self.cells.get(name, "").strip())
        }
        return parse_params(puzzle, given, max_cells)

    def name(self) -> str:
        """Empty if there is none. Spellings that look the same are the same."""
        written = self.cells.get(NAME, "").strip()
        words = _INVISIBLE.sub("", written[: 4 * _MAX_NAME]).split()
        name = storable(unicodedata.normalize("NFC", " ".join(words)), 4 * _MAX_NAME)
        if len(name) <= _MAX_NAME:
            return name
        # The checksum keeps apart names that begin alike.
        return f"{name[: _MAX_NAME - 9]}…{zlib.crc32(written.encode(errors='replace')):08x}"


class Columns:
    """The columns, or JSON keys, that are read for a puzzle. Any others are ignored."""

    def __init__(self, puzzle: Puzzle) -> None:
        self.required = (*puzzle.parameters, ANSWER)
        self._by_heading = {column.lower(): column for column in (*self.required, NAME)}

    def named(self, heading: str) -> str | None:
        return self._by_heading.get(_IGNORED_IN_HEADINGS.sub("", heading[:100]).lower())


def storable(text: str, width: int) -> str:
    """Bound `text`, and replace what a database or a terminal would choke on."""
    if len(text) > width:
        text = text[: width - 1] + "…"
    if text.isprintable():
        return text
    return "".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def _as_digits(name: str, text: str) -> str:
    """Spreadsheets write 3 as 3.0, 3,00 or 3.00E+00. What is not a whole number stays as it is."""
    if (text.isascii() and text.isdigit()) or not _DECIMAL.fullmatch(text):
        return text
    if _MAYBE_THOUSANDS.fullmatch(text):
        raise InvalidInput(
            f"{name} is {excerpt(text)}, which may or may not mean thousands. Write digits only."
        )
    value = Fraction(text.replace(",", "."))
    return str(value) if value.denominator == 1 else text
