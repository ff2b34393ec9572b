"""Cut CSV and its relatives into cells with the `csv` module. A stray quote costs one line."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace

from gridproof.errors import InvalidInput
from gridproof.reading.columns import ANSWER, Columns
from gridproof.reading.rows import BrokenRow
from gridproof.reading.source import Source
from gridproof.reading.tables import Header, Record, best_header

_DELIMITERS = ",;\t|"
_SHORT = 2**12
_NEWLINE = re.compile(b"\n")
# Empty rows, the end-of-file mark of DOS, and the fence of a Markdown block.
_NO_ROWS = re.compile(rb"[\s,;|\x1a]*\n|```\w*\n")
_SPACE_AFTER_QUOTE = re.compile(rb'" ++(?=[,;\t|\n])')
#: Each cell is an object, so their number bounds a row's memory. The longest answer still fits.
_BYTES_PER_CELL = 7

csv.field_size_limit(2**31 - 1)  # `_lines` bounds a whole row instead


def find_header(head: bytes, wanted: Columns) -> Header | None:
    """The line that names the most required columns, under whichever delimiter."""
    source = Source(io.BytesIO(head), _BYTES_PER_CELL * len(head), checkpoint=lambda: None)
    headers = (
        best_header(read_records(replace(source, file=io.BytesIO(head)), delimiter), wanted)
        for delimiter in _DELIMITERS
        if delimiter.encode() in head
    )
    return min(filter(None, headers), key=lambda h: (len(h.layout.lacking), h.line), default=None)


def read_records(source: Source, delimiter: str, wanted: Columns | None = None) -> Iterator[Record]:
    """With `wanted`, a later header may change the delimiter, as in files that were joined."""
    wasted = 0
    while ahead := source.skip(_NO_ROWS):
        first = ahead.partition(b"\n")[0]
        if wanted and ANSWER.encode() in first.lower():
            header = find_header(first + b"\n", wanted)
            delimiter = header.delimiter if header and not header.layout.lacking else delimiter
        line, start = source.line, source.file.tell()
        try:
            cells, lines = _next_record(source, delimiter)
        except (csv.Error, BrokenRow) as error:
            wasted += source.file.tell() - start
            if wasted > 4 * (start + source.row_bytes):
                raise InvalidInput(f"By line {line}, too many quotes are left open.") from None
            source.file.seek(start)
            source.skip_past(_NEWLINE)
            fault = "A quoted cell is not closed, or has text after its closing quote."
            if isinstance(error, BrokenRow) and source.file.tell() - start > _SHORT:
                fault = str(error)
            *whole, _ = next(csv.reader([first.decode(errors="ignore")], delimiter=delimiter)) or [
                ""
            ]
            yield Record(line, whole, delimiter, fault)
        else:
            source.line += lines
            yield Record(line, cells, delimiter)


def _next_record(source: Source, delimiter: str) -> tuple[list[str], int]:
    """A row's cells and its number of lines. A reader is not kept, since its buffer only grows."""
    lines = _lines(source, delimiter)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    return next(reader), reader.line_num


def _lines(source: Source, delimiter: str) -> Iterator[str]:
    """The lines from here on, for as long as they may belong to one row."""
    room, cells = source.row_bytes, source.row_bytes // _BYTES_PER_CELL
    while line := source.file.readline(room + 1):
        room, cells = room - len(line), cells - line.count(delimiter.encode())
        if room < 0:
            raise BrokenRow(source.too_long)
        if cells < 0:
            raise BrokenRow("The row has more cells than any answer has numbers.")
        yield _SPACE_AFTER_QUOTE.sub(b'"', line).decode()
