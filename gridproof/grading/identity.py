"""What one row says about whose it is."""

import re
import zlib
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from gridproof.reading.rows import Row, SkippedRow
from gridproof.reading.text import as_seen, storable

_MAX_CELL = 100
_TYPEWRITTEN = str.maketrans("’\u2018\u2010\u2011–", "''---")
#: Anybody may write a dash or a ditto mark, so it names nobody.
_PLACEHOLDER = re.compile(r"""[-–—_./"'“”〃 ]*""")

Key: TypeAlias = frozenset[tuple[str, str]]


class Identity:
    def __init__(self, row: Row) -> None:
        roles = row.roles
        tidy = ((title, _tidy(cell)) for title, cell in row.cells.items() if title in roles.others)
        filled = {title: cell for title, cell in tidy if cell}
        #: The cells that say whose the row is.
        self.parts = {
            title: cell
            for title, cell in filled.items()
            if title in roles.student and not _PLACEHOLDER.fullmatch(cell)
        }
        names = {title: cell for title, cell in self.parts.items() if title not in roles.accounts}
        #: These ignore the order of the columns, and which known heading each has.
        self.key: Key = frozenset(
            (roles.student[t], folded(cell)) for t, cell in self.parts.items()
        )
        self.name_key = frozenset((roles.student[t], folded(cell)) for t, cell in names.items())
        self.account = next((cell for t, cell in self.parts.items() if t in roles.accounts), "")
        self.name = " ".join(names.values()) or self.account
        #: The cells in which rows under one name may show that they are two students'.
        self.watched = {title: cell for title, cell in filled.items() if title not in names}
        self.has_account = any(sign.search(filled.get(t, "")) for t, sign in roles.accounts.items())
        #: A name under a known heading ranks above an account or a section, and that above nothing.
        self.rank = any(title in self.parts for title in roles.names), bool(self.parts)


def named_from_above(rows: Iterable[Row | SkippedRow]) -> Iterator[Row | SkippedRow]:
    """Fill the gaps in a row without a name from the last row that has one, as merged cells do."""
    above: dict[str, str] = {}
    for row in rows:
        if isinstance(row, Row):
            parts, titles = Identity(row).parts, row.roles.names or row.roles.student
            # A row that breaks off before its name may be where the next student begins.
            if parts.keys() & titles or (row.fault and not row.cells.keys() & titles):
                above = {t: cell for t, cell in row.cells.items() if t in row.roles.others}
            elif not row.is_blank:
                gaps = (t for t in above if _PLACEHOLDER.fullmatch(_tidy(row.cells.get(t, ""))))
                row.cells |= {title: above[title] for title in gaps if title in row.roles.others}
        yield row


def folded(name: str) -> str:
    """Phones and word processors change letter case, apostrophes and hyphens unasked."""
    return name.lower().translate(_TYPEWRITTEN)


def _tidy(cell: str) -> str:
    """A long cell is cut short, with a checksum that keeps apart those that begin alike."""
    text = storable(as_seen(cell[: 4 * _MAX_CELL]), 4 * _MAX_CELL)
    if len(text) <= _MAX_CELL and len(cell) <= 4 * _MAX_CELL:
        return text
    checksum = zlib.crc32(cell.lower().encode(errors="surrogatepass"))
    return f"{text[: _MAX_CELL - 9]}…{checksum:08x}"
