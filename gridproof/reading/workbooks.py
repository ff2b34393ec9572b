"""Unpack the sheets of an xlsx, xls or ods workbook into files, with a row of JSON on each line.

That happens in a child process, which runs this module. The library holds a whole sheet as one
rectangle, so two cells far apart ask for gigabytes, and a failed allocation ends the process.
"""

import io
import json
import resource
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, NamedTuple
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gridproof.errors import InvalidInput, LimitExceeded, excerpt
from gridproof.reading.choices import ChoiceNeeded
from gridproof.reading.text import one_line

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_UNPACKED_BYTES = 64 * 2**20

_CHILD_LIMITS = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: 60, resource.RLIMIT_AS: 320 * 2**20}
_TOO_LARGE = 3
_EXACT_DIGITS = 15
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Sheet(NamedTuple):
    name: str
    path: Path
    is_visible: bool


def unpack_sheets(upload: IO[bytes], folder: Path, chosen: str | None) -> list[Sheet]:
    """Write the chosen sheet, or else every one, to `folder`."""
    command = [sys.executable, "-P", "-m", __name__, str(folder), json.dumps(chosen)]
    child = subprocess.run(command, input=upload.read(MAX_UNPACKED_BYTES + 1), capture_output=True)
    if child.returncode == _TOO_LARGE or child.returncode < 0:
        raise LimitExceeded(
            f"The workbook is past the limit of {MAX_UNPACKED_BYTES // 2**20} MiB unpacked, "
            "counting the empty cells between its filled ones. Save the sheet as CSV."
        )
    if child.returncode:
        raise InvalidInput(
            "The file is not an xlsx, xls or ods workbook that can be read. "
            "It may be damaged, or protected by a password."
        )
    sheets = [
        Sheet(one_line(name, 100), folder / f"{number}.jsonl", is_visible)
        for number, (name, is_visible) in enumerate(json.loads(child.stdout))
    ]
    if written := [sheet for sheet in sheets if sheet.path.exists()]:
        return written
    lack = f"no sheet {excerpt(chosen)}" if chosen else "no sheet of cells"
    raise ChoiceNeeded(f"The workbook has {lack}.", "sheet", [sheet.name for sheet in sheets])


def _unpack(folder: Path, chosen: str | None) -> None:
    """Print each sheet's name and whether it is visible. Write `N.jsonl` for those wanted."""
    data = io.BytesIO(sys.stdin.buffer.read())
    if _unpacked_size(data) > MAX_UNPACKED_BYTES:
        sys.exit(_TOO_LARGE)
    data.seek(0)
    workbook, room = CalamineWorkbook.from_filelike(data), MAX_UNPACKED_BYTES
    for number, sheet in enumerate(workbook.sheets_metadata):
        is_wanted = not chosen or sheet.name.strip().lower() == chosen.strip().lower()
        if is_wanted and sheet.typ == SheetTypeEnum.WorkSheet:
            with (folder / f"{number}.jsonl").open("w") as file:
                for row in _rows(workbook.get_sheet_by_index(number), data):
                    cells = list(map(_text, row))
                    if (room := room - len(cells) - sum(map(len, cells))) < 0:
                        sys.exit(_TOO_LARGE)
                    print(json.dumps(cells), file=file)
    listed = [(s.name, s.visible == SheetVisibleEnum.Visible) for s in workbook.sheets_metadata]
    print(json.dumps(listed))


def _unpacked_size(data: io.BytesIO) -> int:
    if not data.getvalue().startswith(b"PK"):
        return len(data.getvalue())
    with zipfile.ZipFile(data) as archive:
        return sum(member.file_size for member in archive.infolist())


def _rows(sheet: CalamineSheet, data: io.BytesIO) -> list[list[object]]:
    """A cell that is merged down several rows, as a student's name may be, belongs to each."""
    rows: list[list[object]] = [list(row) for row in sheet.to_python(skip_empty_area=False)]
    merged = sheet.merged_cell_ranges
    for (top, left), (bottom, _) in _merged_in_ods(data, sheet.name) if merged is None else merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _merged_in_ods(data: io.BytesIO, sheet: str) -> Iterator[tuple[tuple[int, int], ...]]:
    """The library lists merged cells only for xlsx and xls."""
    with suppress(KeyError), zipfile.ZipFile(data) as archive, archive.open("content.xml") as xml:
        top, name = 0, None
        for event, element in ElementTree.iterparse(xml, ("start", "end")):
            if (event, element.tag) == ("start", f"{_ODS}table"):
                top, name = 0, element.get(f"{_ODS}name")
            elif (event, element.tag) == ("end", f"{_ODS}table-row"):
                left = 0
                for cell in element if name == sheet else ():
                    if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                        yield (top, left), (top + height - 1, left)
                    left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
                top += int(element.get(f"{_ODS}number-rows-repeated", 1))
                element.clear()


def _text(value: object) -> str:
    """A number too long to be exact gets an exponent, so that nobody takes it for exact."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:.{_EXACT_DIGITS}g}"
    return value.isoformat(timespec="seconds") if isinstance(value, datetime) else str(value)


if __name__ == "__main__":
    for limit, most in _CHILD_LIMITS.items():
        with suppress(ValueError):  # a lower limit is in force, or the system has no such limit
            resource.setrlimit(limit, (most, most))
    try:
        _unpack(Path(sys.argv[1]), json.loads(sys.argv[2]))
    except Exception as error:
        is_too_large = isinstance(error, MemoryError) or "limit exceeded" in str(error)
        sys.exit(_TOO_LARGE if is_too_large else 1)
