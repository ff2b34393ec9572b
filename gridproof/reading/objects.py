"""Read JSON: a list of objects, or objects one after another as in JSON Lines.

The `json` module is given one object at a time, so that a large file is never held whole.
"""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

from pydantic_core import from_json

from gridproof.errors import InvalidInput, excerpt
from gridproof.puzzle import Impossible
from gridproof.reading.columns import ANSWER, RoleFinder
from gridproof.reading.notation import shared_int
from gridproof.reading.rows import BrokenRow, Row, SkippedRow, Source, skipped

#: An object is decoded to pairs, in which a repeated key shows.
_Pairs: TypeAlias = tuple[tuple[str, Any], ...]

LOOKS_LIKE_JSON = re.compile(r'^[ \t\[\x1e]*+\{\s*+"|\A\s*+\[\s*+\]\s*+\Z', re.MULTILINE)

# A number with a point or an exponent stays as it was written, since a float would round it.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_int=shared_int, parse_float=sys.intern, strict=False
)
#: Bounding the lists and strings in a row bounds its memory. The longest answer still fits.
_CHARACTERS_PER_LIST = 15
# The fence of a Markdown block, or a separator.
_BETWEEN_ROWS = re.compile(r'```\w*+|[^\w\[\]{}"/#`]++')
_START_OF_LIST = re.compile(r"\[\s*+(?:[{\]]|\Z)")


def read_objects(source: Source, finder: RoleFinder) -> Iterator[Row | SkippedRow]:
    """In JSON Lines, a broken line costs one row. A broken list is refused."""
    list_opened_on = None
    while ahead := source.skip(_BETWEEN_ROWS):
        line = source.line
        if ahead.startswith("]") if list_opened_on else _START_OF_LIST.match(ahead):
            list_opened_on = None if list_opened_on else line
            source.advance(1)
            continue
        if ahead.startswith(("#", "//")):
            yield skipped(line, "comment", ahead.split("\n")[:1])
            source.skip_line()
            continue
        try:
            yield _row(line, _next_object(source), finder)
        except BrokenRow as fault:
            if list_opened_on:
                raise InvalidInput(f"The row on line {line} cannot be read. {fault}") from None
            yield _row(line, _before_fault(ahead), finder, str(fault))
            source.skip_line()
    if list_opened_on:
        raise InvalidInput(f"The file ends before the list on line {list_opened_on} is closed.")


def _next_object(source: Source) -> _Pairs:
    """Decode ever more of the file, until that holds a whole object or a fault."""
    lists = source.row_limit // _CHARACTERS_PER_LIST
    for text in source.beginnings():
        if not text.startswith("{"):
            raise BrokenRow(f"Broken JSON: expected an object in {{ }}, but found {_quote(text)}.")
        crowded = len(text) > lists and re.match(rf'(?:[^\[{{"]*+[\[{{"]){{{lists}}}+', text)
        try:
            pairs, end = _DECODER.raw_decode(crowded[0] if crowded else text)
        except json.JSONDecodeError as error:
            fault = f"{error.msg.removesuffix(' at')} at {_quote(text, error.pos)}"
            if error.pos < len(error.doc) - 15 and not error.msg.startswith("Unterminated"):
                break  # The fault is too far from the cut to be caused by it.
            if crowded:
                raise BrokenRow("The row has more lists and strings than any answer.") from None
        except RecursionError:
            raise BrokenRow("Broken JSON: too many brackets are left open.") from None
        except ValueError:
            raise BrokenRow("A number has too many digits.") from None
        else:
            source.advance(end)
            return tuple(pairs)
    raise BrokenRow(f"Broken JSON: {fault}.")


def _quote(text: str, start: int = 0) -> str:
    return excerpt(text[start : start + 100].partition("\n")[0])


def _before_fault(beginning: str) -> _Pairs:
    """What can be read of a broken line. Without its name, its student would seem to pass."""
    with suppress(ValueError):
        partial = from_json(beginning.partition("\n")[0].rstrip(",} "), allow_partial=True)
        return tuple(partial.items()) if isinstance(partial, dict) else ()
    return ()


def _row(line: int, pairs: _Pairs, finder: RoleFinder, fault: str | None = None) -> Row:
    roles = finder.roles([key for key, _ in pairs])
    if roles.repeated:
        fault = f"The key {roles.repeated[0]} is given twice, in upper or lower case."
    values = dict(zip(roles.headings, (value for _, value in pairs), strict=False))
    answer = values.pop(roles.columns.get(ANSWER, ""), None)
    row = Row(line, roles, {title: _text(value) for title, value in values.items()}, None, fault)
    if ANSWER in roles.columns and not fault:
        is_claim = answer is None and finder.puzzle.text
        row.answer = (
            Impossible() if is_claim else answer if isinstance(answer, list) else _text(answer)
        )
    return row


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(dict(value) if isinstance(value, tuple) else value, ensure_ascii=False)
