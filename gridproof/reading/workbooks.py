"""Find the sheet of answers in an xlsx, xls or ods workbook."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from gridproof.errors import InvalidInput, LimitExceeded, excerpt
from gridproof.reading import unpack
from gridproof.reading.rows import one_line

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def sheets_of(
    upload: IO[bytes], folder: Path, chosen: str | None, checkpoint: Callable[[], None]
) -> dict[str, Path]:
    """Write the chosen sheet, or each visible one, to `folder` as CSV. Return them by name."""
    with (folder / "workbook").open("w+b") as copy, (folder / "output").open("w+b") as output:
        upload.seek(0)
        shutil.copyfileobj(upload, copy)
        copy.seek(0)
        command = [sys.executable, "-P", unpack.__file__, str(folder), json.dumps(chosen)]
        with subprocess.Popen(command, stdin=copy, stdout=output, stderr=output) as process:
            try:
                while process.poll() is None:
                    checkpoint()
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.1)
            finally:
                process.kill()
        output.seek(0)
        said = output.read().decode(errors="backslashreplace").strip().rpartition("\n")[2]

    if process.returncode == unpack.TOO_LARGE or process.returncode < 0:
        raise LimitExceeded(
            f"The workbook is past the limit of {unpack.MAX_UNPACKED_BYTES // 2**20} MiB unpacked, "
            "counting the empty cells between its filled ones. Save the sheet as CSV."
        )
    if process.returncode:
        raise InvalidInput(
            f"The file is not an xlsx, xls or ods workbook that can be read: {one_line(said, 200)}"
        )
    paths = {name: folder / f"{number}.csv" for number, name in enumerate(json.loads(said))}
    sheets = {name: path for name, path in paths.items() if path.exists()}
    if not sheets:
        lack = f"no sheet {excerpt(chosen)}" if chosen else "no visible sheet"
        raise ask_for_sheet(f"The workbook has {lack}", list(paths))
    return sheets


def ask_for_sheet(problem: str, names: list[str]) -> InvalidInput:
    choices = ", ".join(map(excerpt, names[:20]))
    return InvalidInput(f"{problem}. With `--sheet`, choose one of {choices}.", field="sheet")
