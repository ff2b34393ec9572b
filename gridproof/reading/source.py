"""An uploaded file as text on disk, where a reader can go back to the start of a broken row."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import IO

from gridproof.errors import InvalidInput
from gridproof.reading.text import decode_pieces

_PIECE = 2**18
#: How far ahead patterns are matched.
_SIGHT = 2**10


@dataclass
class Source:
    file: IO[bytes]
    """UTF-8 in which every line ends in LF."""
    row_bytes: int
    checkpoint: Callable[[], None]
    """Called on the way through the file, so that a stretch without rows can be cancelled too."""
    line: int = 1

    @property
    def too_long(self) -> str:
        return f"The row does not end within the limit of {self.row_bytes:,} bytes."

    def peek(self, size: int = _SIGHT) -> bytes:
        data = self.file.read(size)
        self.file.seek(-len(data), io.SEEK_CUR)
        return data

    def advance(self, size: int) -> None:
        self.checkpoint()
        self.line += self.file.read(size).count(b"\n")

    def skip(self, pattern: re.Pattern[bytes]) -> bytes:
        """Pass over any number of matches, and return the beginning of what is left."""
        self.checkpoint()
        while match := pattern.match(ahead := self.peek()):
            self.advance(match.end())
        return ahead

    def skip_past(self, pattern: re.Pattern[bytes]) -> None:
        """Go to the end of the next match, or of the file."""
        while not (match := pattern.search(ahead := self.peek())) and len(ahead) == _SIGHT:
            self.advance(_SIGHT // 2)
        self.advance(match.end() if match else len(ahead))


def transcode(upload: IO[bytes], copy: IO[bytes], encoding: str | None) -> str:
    """Write `upload` to `copy` in the form that a `Source` holds, and return its encoding."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    upload.seek(0)
    try:
        pieces, used = decode_pieces(iter(partial(upload.read, _PIECE), b""), encoding)
        copy.writelines(newlines.decode(piece).encode() for piece in pieces)
    except UnicodeError:
        advice = "Save it as UTF-8, or name its encoding with `--encoding`."
        raise InvalidInput(f"The file cannot be decoded. {advice}", field="encoding") from None
    copy.write(b"\n")
    copy.seek(0)
    return used
