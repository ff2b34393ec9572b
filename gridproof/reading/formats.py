"""Tell from a file's content how to cut it into rows."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from gridproof.errors import InvalidInput, excerpt
from gridproof.reading import delimited, objects, tables, workbooks
from gridproof.reading.columns import Columns
from gridproof.reading.rows import Row, Skipped, one_line
from gridproof.reading.source import Source, transcode

#: Title rows and the header must fit in this many bytes.
_HEAD = 2**16
_JSON = re.compile(rb'^[ \t\[\x1e]*+\{\s*+"|\A\s*+\[\s*+\]\s*+\Z', re.MULTILINE)
_NOT_TEXT = {
    b"PAR1": "a Parquet file",
    b"%PDF-": "a PDF document",
    b"{\\rtf": "an RTF document",
    b"\x1f\x8b": "compressed with gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
}


class AnswerFile:
    """Reads one upload, and remembers how. Closing it removes its copies from the disk."""

    def __init__(self, wanted: Columns, row_bytes: int, checkpoint: Callable[[], None]) -> None:
        self.encoding: str | None = None
        self.sheet: str | None = None
        self._wanted, self._row_bytes, self._checkpoint = wanted, row_bytes, checkpoint
        self._copies = ExitStack()

    def rows(
        self, upload: IO[bytes], encoding: str | None, sheet: str | None
    ) -> Iterator[Row | Skipped]:
        """Every row, broken or not. Raise `InvalidInput` if there is nothing to grade."""
        self._text = self._as_text(upload, encoding, sheet)
        source = Source(self._text, self._row_bytes, self._checkpoint)
        head = source.peek(_HEAD)
        header = delimited.find_header(head, self._wanted)
        if header and not header.layout.lacking:
            records = delimited.read_records(source, header.delimiter, self._wanted)
            rows = tables.read_table(records, self._wanted)
        elif _JSON.search(head):
            rows = objects.read_objects(source, self._wanted)
        else:
            raise InvalidInput(self._why_unrecognised(head, header))
        return _with_something_to_grade(rows, self._wanted)

    def fraction(self) -> float:
        return self._text.tell() / os.fstat(self._text.fileno()).st_size

    def close(self) -> None:
        self._copies.close()

    def _as_text(self, upload: IO[bytes], encoding: str | None, sheet: str | None) -> IO[bytes]:
        upload.seek(0)
        beginning = upload.read(8)
        if beginning.startswith(workbooks.SIGNATURES):
            return self._copies.enter_context(self._sheet_of_answers(upload, sheet).open("rb"))
        for signature, kind in _NOT_TEXT.items():
            if beginning.startswith(signature):
                raise InvalidInput(f"The file is {kind}. Give CSV, JSON or a workbook.")
        if sheet:
            raise InvalidInput("The file is not a workbook. Leave out `--sheet`.", field="sheet")
        text = self._copies.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.encoding = transcode(upload, text, encoding)
        return text

    def _sheet_of_answers(self, upload: IO[bytes], chosen: str | None) -> Path:
        folder = Path(self._copies.enter_context(tempfile.TemporaryDirectory()))
        sheets = workbooks.sheets_of(upload, folder, chosen, self._checkpoint)
        fitting = [name for name, path in sheets.items() if self._has_header(path)]
        needed = ", ".join(self._wanted.required)
        if len(fitting) > 1:
            raise workbooks.ask_for_sheet(
                f"{len(fitting)} sheets have the columns {needed}", fitting
            )
        if not fitting and len(sheets) > 1:
            raise workbooks.ask_for_sheet(f"No sheet has the columns {needed}", list(sheets))
        (name,) = fitting or sheets
        self.sheet = one_line(name, 100)
        return sheets[name]

    def _has_header(self, path: Path) -> bool:
        self._checkpoint()
        with path.open("rb") as file:
            header = delimited.find_header(file.read(_HEAD), self._wanted)
        return header is not None and not header.layout.lacking

    def _why_unrecognised(self, head: bytes, header: tables.Header | None) -> str:
        if not head.strip():
            return (
                f"The sheet {excerpt(self.sheet)} is empty." if self.sheet else "The file is empty."
            )
        needed = ", ".join(self._wanted.required)
        if header is not None:
            lacking = ", ".join(header.layout.lacking)
            return f"The header on line {header.line} lacks {lacking}. It must name {needed}."
        beginning = head.strip().partition(b"\n")[0][:200].decode(errors="ignore")
        is_garbled = self.encoding and not (beginning.isascii() and "\0" not in beginning)
        return (
            f"Found neither a header that names {needed} between commas, semicolons or tabs, "
            f"nor JSON objects with those keys. The file begins with {excerpt(beginning)}."
        ) + (f" If it is not in {self.encoding}, give `--encoding`." if is_garbled else "")


def _with_something_to_grade(
    rows: Iterator[Row | Skipped], wanted: Columns
) -> Iterator[Row | Skipped]:
    first_fault, any_complete = None, False
    for row in rows:
        if not any_complete and isinstance(row, Row):
            lacking = ", ".join(column for column in wanted.required if row.get(column) is None)
            any_complete = not lacking
            cause = f": {row.fault}" if row.fault else f" lacks {lacking}."
            first_fault = first_fault or f"The one on line {row.line}{cause}"
        yield row
    if first_fault is None:
        raise InvalidInput("The file has no rows to grade.")
    if not any_complete:
        raise InvalidInput(f"No row has all of {', '.join(wanted.required)}. {first_fault}")
