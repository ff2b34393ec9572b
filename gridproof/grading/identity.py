"""What one row says about whose it is."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from gridproof.reading.columns import Roles
from gridproof.reading.rows import Row, Skipped
from gridproof.reading.text import as_seen, storable

_MAX_NAME = 100
_TYPEWRITTEN = str.maketrans("’\u2018\u2010\u2011–", "''---")

#: The filled cells of a row by title, apart from its parameters and its answer.
Cells: TypeAlias = dict[str, str]
Identity: TypeAlias = frozenset[tuple[str, str]]


class Key(NamedTuple):
    name: Identity
    account: Identity
    state: Literal["whole", "broken", "blank"]
    """A broken row's cells may have shifted. A blank row has no account, parameter or answer."""


def named_from_above(rows: Iterable[Row | Skipped]) -> Iterator[Row | Skipped]:
    """Fill the gaps in a row without a name from the last row that has one, as merged cells do."""
    above: Cells = {}
    for row in rows:
        if isinstance(row, Row) and not row.is_blank:
            cells = cells_of(row)
            if any(title in cells for title in row.roles.names or row.roles.student):
                above = cells
            else:
                row.cells += [""] * (len(row.roles.titles) - len(row.cells))
                for place, title in row.roles.others.items():
                    row.cells[place] = cells.get(title) or above.get(title, "")
        yield row


def cells_of(row: Row) -> Cells:
    others = row.roles.others
    tidy = ((others[n], _tidy(cell)) for n, cell in enumerate(row.cells) if cell and n in others)
    return {title: cell for title, cell in tidy if cell}


def key_of(row: Row, cells: Cells) -> Key:
    roles = row.roles
    parts = {t: (kind, folded(cells[t])) for t, kind in roles.student.items() if t in cells}
    name = frozenset(part for title, part in parts.items() if title not in roles.accounts)
    account = frozenset(parts.values()) - name
    if row.is_blank and not has_account(roles, cells):
        return Key(name, account, "blank")
    return Key(name, account, "broken" if row.answer is None else "whole")


def has_account(roles: Roles, cells: Cells) -> bool:
    return any(sign.search(cells.get(title, "")) for title, sign in roles.accounts.items())


def folded(name: str) -> str:
    """Phones and word processors change letter case, apostrophes and hyphens unasked."""
    return name.lower().translate(_TYPEWRITTEN)


def _tidy(cell: str) -> str:
    """A long cell is cut short, with a checksum that keeps apart those that begin alike."""
    text = storable(as_seen(cell[: 4 * _MAX_NAME]), 4 * _MAX_NAME)
    if len(text) <= _MAX_NAME and len(cell) <= 4 * _MAX_NAME:
        return text
    checksum = zlib.crc32(cell.lower().encode(errors="surrogatepass"))
    return f"{text[: _MAX_NAME - 9]}…{checksum:08x}"
