"""A view of the next few megabytes of a file, which lets a reader retreat from a broken row."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from gridproof.reading import notation

_CHUNK = 2**18
#: `skip_to` finds matches of up to this length, even across the window's edge.
_OVERLAP = 2**12


class Window:
    """`data` is the unread part of the file: all of it, or more than `size` bytes.

    Every line in it ends in LF and ASCII is itself, whatever the file's encoding. It is kept as
    bytes because dropping the front of a bytearray takes no copying.
    """

    def __init__(self, file: BinaryIO, size: int, on_advance: Callable[[], None]) -> None:
        self.size = size
        self.data = bytearray()
        self.line = 1
        self._chunks = _normalised_chunks(file)
        self._on_advance = on_advance
        self.advance(0)

    def advance(self, length: int) -> None:
        self._on_advance()
        self.line += self.data.count(b"\n", 0, length)
        del self.data[:length]
        while len(self.data) <= self.size and (chunk := next(self._chunks, None)) is not None:
            self.data += chunk

    def skip(self, pattern: re.Pattern[bytes]) -> bool:
        """Pass over any number of matches, and say whether anything is left."""
        while match := pattern.match(self.data):
            self.advance(match.end())
        return bool(self.data)

    def skip_to(self, pattern: re.Pattern[bytes]) -> None:
        """Go to the end of the next match, or of the file."""
        while not (match := pattern.search(self.data)) and self.is_full:
            self.advance(len(self.data) - _OVERLAP)
        self.advance(match.end() if match else len(self.data))

    @property
    def is_full(self) -> bool:
        return len(self.data) > self.size


def _normalised_chunks(file: BinaryIO) -> Iterator[bytes]:
    chunk = file.read(_CHUNK)
    wide = notation.wide_encoding(chunk)
    # Latin-1 leaves bytes as they are, to be decoded cell by cell: files get pasted together.
    source, target = (wide, "utf-8") if wide else ("latin-1", "latin-1")
    characters = codecs.getincrementaldecoder(source)("replace")
    lines = io.IncrementalNewlineDecoder(characters, translate=True)
    while chunk:
        yield lines.decode(chunk).encode(target)
        chunk = file.read(_CHUNK)
    yield (lines.decode(b"", final=True) + "\n").encode(target)
