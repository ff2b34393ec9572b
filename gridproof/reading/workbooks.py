"""Read the sheets of an xlsx, xls or ods workbook, which `unpack` opens in a child process."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

from gridproof.errors import InvalidInput, LimitExceeded, excerpt
from gridproof.reading import unpack
from gridproof.reading.rows import ChoiceNeeded
from gridproof.reading.tables import Record
from gridproof.reading.text import decode, one_line

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def unpack_sheets(upload: IO[bytes], folder: Path, chosen: str | None) -> dict[str, Path]:
    """Write the chosen sheet, or each visible one, to `folder`. Return the files by name."""
    command = [sys.executable, "-P", unpack.__file__, str(folder), json.dumps(chosen)]
    data = upload.read(unpack.MAX_UNPACKED_BYTES + 1)
    child = subprocess.run(command, input=data, capture_output=True)
    if child.returncode == unpack.TOO_LARGE or child.returncode < 0:
        raise LimitExceeded(
            f"The workbook is past the limit of {unpack.MAX_UNPACKED_BYTES // 2**20} MiB unpacked, "
            "counting the empty cells between its filled ones. Save the sheet as CSV."
        )
    if child.returncode:
        why = one_line(decode(child.stderr), 200)
        raise InvalidInput(f"The file is not an xlsx, xls or ods workbook that can be read: {why}")
    names = [one_line(name, 100) for name in json.loads(child.stdout)]
    paths = {name: folder / f"{number}.jsonl" for number, name in enumerate(names)}
    if sheets := {name: path for name, path in paths.items() if path.exists()}:
        return sheets
    lack = f"no sheet {excerpt(chosen)}" if chosen else "no visible sheet"
    raise ChoiceNeeded(f"The workbook has {lack}.", "sheet", names)


def read_sheet(lines: Iterable[bytes], checkpoint: Callable[[], None]) -> Iterator[Record]:
    """The rows of an unpacked sheet, numbered as the spreadsheet numbers them."""
    for number, line in enumerate(lines, 1):
        checkpoint()
        yield Record(number, json.loads(line))
