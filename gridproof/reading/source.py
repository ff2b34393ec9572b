"""An uploaded file as text on disk, where a reader can go back to the start of a broken row."""

import codecs
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import IO

from gridproof.errors import InvalidInput, MalformedAnswer
from gridproof.reading.text import encoding_of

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
    try:
        encoding = encoding or encoding_of(_sample(upload))
    except MalformedAnswer as error:
        raise _undecodable(str(error)) from None
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line = 1
    upload.seek(0)
    for piece in chain(iter(partial(upload.read, _PIECE), b""), [b""]):
        try:
            text = decoder.decode(piece, final=not piece)
            copy.write(text.replace("\ufeff", "").encode())
        except UnicodeError as error:
            line += piece.count(b"\n", 0, getattr(error, "start", 0))
            raise _undecodable(f"Line {line} is not in {encoding}.") from None
        if "ï»¿" in text:  # the byte-order mark of UTF-8, read as Windows-1252
            raise _undecodable(f"It mixes UTF-8 and {encoding}.")
        line += text.count("\n")
    copy.write(b"\n")
    copy.seek(0)
    return encoding


def _undecodable(cause: str) -> InvalidInput:
    advice = "Save it as UTF-8, or name its encoding with `--encoding`."
    return InvalidInput(f"The file cannot be decoded. {cause} {advice}", field="encoding")


def _sample(upload: IO[bytes]) -> bytes:
    """The first piece that is not plain ASCII, since a whole file may not fit in memory."""
    upload.seek(0)
    pieces = iter(partial(upload.read, _PIECE), b"")
    sample = bytearray(next((piece for piece in pieces if not piece.isascii()), b""))
    if not sample:
        upload.seek(0)
        return upload.read(_PIECE)
    # A sample must end between characters, and four ASCII bytes do so in every encoding.
    while not sample[-4:].isascii() and len(sample) < 2 * _PIECE and (more := upload.read(4)):
        sample += more
    return bytes(sample)
