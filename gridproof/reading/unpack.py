"""A program that writes the sheets of the workbook on its stdin to a folder, as CSV.

It is a process of its own because the library holds a whole sheet as one rectangle. Two cells far
apart ask for gigabytes, and a failed allocation ends the process instead of raising.
"""

import csv
import io
import json
import resource
import sys
import zipfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

MAX_UNPACKED_BYTES = 64 * 2**20
MAX_MEMORY_BYTES = 320 * 2**20
TOO_LARGE = 3

_MAX_SECONDS = 60
_EXACT_DIGITS = 15


def main(folder: Path, chosen: str | None) -> None:
    """Print the names of all sheets. Write `N.csv` for the chosen one, or each visible one."""
    data = io.BytesIO(sys.stdin.buffer.read(MAX_UNPACKED_BYTES + 1))
    if _unpacked_size(data) > MAX_UNPACKED_BYTES:
        sys.exit(TOO_LARGE)
    data.seek(0)
    workbook, room = CalamineWorkbook.from_filelike(data), MAX_UNPACKED_BYTES
    for number, sheet in enumerate(workbook.sheets_metadata):
        is_chosen = sheet.name.strip().lower() == (chosen or "").strip().lower()
        is_wanted = is_chosen if chosen else sheet.visible == SheetVisibleEnum.Visible
        if is_wanted and sheet.typ == SheetTypeEnum.WorkSheet:
            with (folder / f"{number}.csv").open("w", encoding="utf-8") as file:
                write = csv.writer(file, lineterminator="\n").writerow
                for cells in _rows(workbook.get_sheet_by_index(number)):
                    if (room := room - write(map(_text, cells))) < 0:
                        sys.exit(TOO_LARGE)
    print(json.dumps(workbook.sheet_names))


def _unpacked_size(data: io.BytesIO) -> int:
    if not data.getvalue().startswith(b"PK"):
        return len(data.getvalue())
    with zipfile.ZipFile(data) as archive:
        return sum(member.file_size for member in archive.infolist())


def _rows(sheet: CalamineSheet) -> list[list[object]]:
    """A cell that is merged down several rows, as a student's name may be, belongs to each."""
    rows: list[list[object]] = [list(row) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _text(value: object) -> str:
    """A cell stays on one line, so that lines are numbered as the sheet's rows are."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 10**_EXACT_DIGITS:
        return str(int(value))
    if isinstance(value, float):
        return f"{value:.{_EXACT_DIGITS}g}"
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return str(value).replace("\r", " ").replace("\n", " ")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for limit, most in (resource.RLIMIT_CPU, _MAX_SECONDS), (resource.RLIMIT_AS, MAX_MEMORY_BYTES):
        with suppress(ValueError):  # a lower limit is in force, or the system has no such limit
            resource.setrlimit(limit, (most, most))
    try:
        main(Path(sys.argv[1]), json.loads(sys.argv[2]))
    except MemoryError:
        sys.exit(TOO_LARGE)
    except Exception as error:
        sys.exit(TOO_LARGE if "limit exceeded" in str(error) else str(error))
