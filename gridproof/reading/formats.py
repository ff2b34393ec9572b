"""Tell from a file's content how to cut it into rows."""

import re
import tempfile
from collections.abc import Callable, Iterator
from typing import IO

from gridproof.errors import InvalidInput, excerpt
from gridproof.reading import delimited, objects, tables
from gridproof.reading.rows import Columns, Row
from gridproof.reading.source import Source, transcode

#: Title rows and the header must fit in this many bytes.
_HEAD = 2**16
_JSON = re.compile(rb'^[ \t\[\x1e]*+\{\s*+"|\A\s*+\[\s*+\]\s*+\Z', re.MULTILINE)
_NOT_TEXT = {
    b"PK\x03\x04": "an xlsx or ods workbook, or a zip archive",
    b"\xd0\xcf\x11\xe0": "an xls workbook",
    b"PAR1": "a Parquet file",
    b"%PDF-": "a PDF document",
    b"{\\rtf": "an RTF document",
    b"\x1f\x8b": "compressed with gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
}


def read_rows(
    upload: IO[bytes], wanted: Columns, row_bytes: int, checkpoint: Callable[[], None]
) -> Iterator[Row]:
    """Every row, broken or not. Raise `InvalidInput` if there is nothing to grade."""
    upload.seek(0)
    beginning = upload.read(8)
    for signature, kind in _NOT_TEXT.items():
        if beginning.startswith(signature):
            raise InvalidInput(f"The file is {kind}. Give plain CSV, TSV, JSON or JSON Lines.")

    with tempfile.TemporaryFile() as text:
        transcode(upload, text)
        source = Source(text, row_bytes, checkpoint)
        head = source.peek(_HEAD)
        header = delimited.find_header(head, wanted)
        if header and not header.lacking:
            records = delimited.read_records(source, header.delimiter, wanted)
            rows = tables.read_table(records, wanted)
        elif _JSON.search(head):
            rows = objects.read_objects(source, wanted)
        else:
            raise InvalidInput(_why_unrecognised(head, header, wanted))
        yield from _with_something_to_grade(rows, wanted)


def _with_something_to_grade(rows: Iterator[Row], wanted: Columns) -> Iterator[Row]:
    first_fault, any_complete = None, False
    for row in rows:
        if not any_complete:
            lacking = ", ".join(column for column in wanted.required if column not in row.cells)
            any_complete = not lacking
            cause = f": {row.fault}" if row.fault else f" lacks {lacking}."
            first_fault = first_fault or f"The one on line {row.line}{cause}"
        yield row
    if first_fault is None:
        raise InvalidInput("The file has no rows to grade.")
    if not any_complete:
        raise InvalidInput(f"No row has all of {', '.join(wanted.required)}. {first_fault}")


def _why_unrecognised(head: bytes, header: tables.Header | None, wanted: Columns) -> str:
    if not head.strip():
        return "The file is empty."
    needed = ", ".join(wanted.required)
    if header is not None:
        lacking = ", ".join(header.lacking)
        return f"The header on line {header.line} lacks {lacking}. It must name {needed}."
    beginning = excerpt(head.strip().partition(b"\n")[0].decode(errors="ignore"))
    return (
        f"Found neither a header that names {needed} between commas, semicolons or tabs, "
        f"nor JSON objects with those keys. The file begins with {beginning}."
    )
