"""A file of answers: which reader its content needs, or why none can read it."""

import io
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import webencodings

from gridproof.errors import InvalidInput, excerpt
from gridproof.puzzle import Puzzle
from gridproof.reading import objects, tables, workbooks
from gridproof.reading.choices import ChoiceNeeded, Choices
from gridproof.reading.columns import RoleFinder
from gridproof.reading.rows import Row, SkippedRow, Source
from gridproof.reading.text import check_encoding
from gridproof.settings.model import Settings
from gridproof.space import MAX_CELLS

#: Room for `(0, 999999), ` in every cell of the largest grid.
_ROW_CHARACTERS_PER_CELL = 16
#: Title rows and the header must fit in this many characters.
_HEAD = 2**16
_PIECE_BYTES = 2**18
_NOT_TEXT = {
    b"PAR1": "a Parquet file",
    b"%PDF-": "a PDF document",
    b"{\\rtf": "an RTF document",
    b"\x1f\x8b": "compressed with gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
}
#: What spreadsheets save, by region. Any other label of the Encoding Standard works too.
_USUAL_ENCODINGS = (
    *("windows-1252", "windows-1250", "windows-1251", "windows-1254", "macintosh"),
    *("shift_jis", "gbk", "big5", "euc-kr", "utf-16le"),
)


@dataclass
class AnswerFile:
    """Reads one upload as often as asked, and tells in which encoding or from which sheet."""

    puzzle: Puzzle
    upload: IO[bytes]
    choices: Choices
    settings: Settings
    checkpoint: Callable[[], None] = lambda: None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        self._file, self._size = self.upload, self.upload.seek(0, io.SEEK_END)
        self._finder, self._cleanup = RoleFinder(self.puzzle, self.choices), ExitStack()

    def rows(self) -> Iterator[Row | SkippedRow]:
        """Every row, broken or not. A row loses its answer once the next is asked for."""
        self._file.seek(0)
        signature = self._file.read(8)
        self._file.seek(0)
        for start, kind in _NOT_TEXT.items():
            if signature.startswith(start):
                raise InvalidInput(f"The file is {kind}. Give CSV, JSON or a workbook.")
        if signature.startswith(workbooks.SIGNATURES):
            self._open_sheet()
        elif self.choices.sheet and self.sheet is None:
            raise InvalidInput("A sheet was chosen, but the file is not a workbook.", field="sheet")
        for row in self._text_rows() if self.sheet is None else self._sheet_rows():
            yield row
            if isinstance(row, Row):  # Or a huge answer would still be held while the next is read.
                row.answer = None

    def fraction_read(self) -> float:
        return self._file.tell() / self._size

    def close(self) -> None:
        self._cleanup.close()

    def _text_rows(self) -> Iterator[Row | SkippedRow]:
        row_limit = _ROW_CHARACTERS_PER_CELL * max(self.settings.max_cells, MAX_CELLS)
        source = Source(self._decoded(), row_limit, self.checkpoint)
        head = source.peek(_HEAD)
        if "\0" in head[:4]:  # UTF-16 without its mark would decode, but not to text.
            raise _not_decodable(f"The file is not {self.encoding} text.")
        header = tables.find_csv_header(head, self._finder)
        if (not header or header.roles.lacking) and objects.LOOKS_LIKE_JSON.search(head):
            return objects.read_objects(source, self._finder)
        if not header:
            raise self._no_header(head.strip().partition("\n")[0])
        records = tables.read_csv(source, header.delimiter, self._finder)
        return tables.read_table(records, header, self._finder)

    def _decoded(self) -> Iterator[str]:
        """The file's text, in which every line ends in LF."""
        newlines, line = io.IncrementalNewlineDecoder(None, translate=True), 1
        data = iter(partial(self._file.read, _PIECE_BYTES), b"")
        self.encoding = check_encoding(self.choices.encoding or "utf-8")
        try:
            pieces, used = webencodings.iter_decode(data, self.encoding, "strict")
            self.encoding = used.name  # A byte-order mark overrules the choice.
            for piece in map(newlines.decode, pieces):
                line += piece.count("\n")
                yield piece
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise _not_decodable(f"Line {line} is not {self.encoding} text.") from None
        yield "\n"

    def _open_sheet(self) -> None:
        """From here on, the unpacked sheet is read in place of the upload."""
        folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
        sheets = workbooks.unpack_sheets(self._file, folder, self.choices.sheet)
        self.sheet, path, _ = self._sheet_to_grade(sheets)
        self._file, self._size = self._cleanup.enter_context(path.open("rb")), path.stat().st_size

    def _sheet_to_grade(self, sheets: list[workbooks.Sheet]) -> workbooks.Sheet:
        """Any sheet with a table may hold someone's answers, whatever its headings.

        A hidden one may instead be the teacher's own key, so it is never graded unasked.
        """
        with_tables = [sheet for sheet in sheets if self._header_of(sheet.path)]
        candidates = with_tables or sheets
        if len(candidates) == 1 and (candidates[0].is_visible or self.choices.sheet):
            return candidates[0]
        if len(with_tables) > 1:
            which = f"{len(with_tables)} sheets have"
        else:
            which = "Only a hidden sheet has" if with_tables else "No sheet has"
        problem = f"{which} columns that could be {', '.join(self._finder.required)}."
        raise ChoiceNeeded(problem, "sheet", [sheet.name for sheet in candidates])

    def _sheet_rows(self) -> Iterator[Row | SkippedRow]:
        header, records = self._header_of(Path(self._file.name)), self._records(self._file)
        if not header:
            cells = (cell for record in records for cell in record.cells)
            raise self._no_header(next(filter(None, cells), ""))
        return tables.read_table(records, header, self._finder)

    def _header_of(self, sheet: Path) -> tables.Header | None:
        with sheet.open("rb") as file:
            return tables.find_header([self._records(file.readlines(_HEAD))], self._finder)

    def _records(self, sheet: Iterable[bytes]) -> Iterator[tables.Record]:
        for number, line in enumerate(sheet, 1):
            self.checkpoint()
            yield tables.Record(number, json.loads(line))

    def _no_header(self, beginning: str) -> InvalidInput:
        what = f"The sheet {excerpt(self.sheet)}" if self.sheet else "The file"
        if not beginning:
            return InvalidInput(f"{what} is empty.")
        return InvalidInput(
            f"Found neither a header with columns for {', '.join(self._finder.required)} between "
            f"commas, semicolons or tabs, nor JSON objects. {what} begins {excerpt(beginning)}."
        )


def _not_decodable(problem: str) -> ChoiceNeeded:
    advice = "Save it as UTF-8 (in Excel: Save As, CSV UTF-8), or say which encoding it is in."
    return ChoiceNeeded(f"{problem} {advice}", "encoding", _USUAL_ENCODINGS)
