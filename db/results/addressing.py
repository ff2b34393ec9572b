"""How a block names its instances, and which instances of a built-in puzzle share one.

A block's key is the address of its first instance. Its `members` column repeats the key, and then
says which others it holds. No two blocks of a puzzle overlap between their first and last address,
so an instance can only be in the last block whose key is not above its own.

All of this is part of the stored format, and cannot change without a migration.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial

import numpy as np
import zstandard
from pydantic_core import from_json, to_json

from db.errors import DamagedBlock
from gridproof.engine.members import Members, Table, as_table
from gridproof.space import Address, Run, Space, Span

_LARGE_NUMBERS = 2**20
_NO_BYTES = 2**15  # The length prefix of zero. Those of negative numbers lie below it.
_UNREADABLE = (LookupError, TypeError, ValueError, zstandard.ZstdError)


def key_of(numbers: Iterable[int]) -> bytes:
    """Write integers of any size and sign as bytes that sort as the integers do.

    Each has two bytes for its sign and length, and then its own bytes. The key of a few numbers is
    a prefix of every key that begins with those numbers.
    """
    key = b""
    for number in numbers:
        length = (number.bit_length() + 7) // 8
        if number < 0:
            key += (_NO_BYTES - length).to_bytes(2) + (number + 256**length).to_bytes(length)
        else:
            key += (_NO_BYTES + length).to_bytes(2) + number.to_bytes(length)
    return key


def numbers_in(key: bytes) -> tuple[int, ...]:
    """The opposite of `key_of`. It gives no numbers for bytes that are not a key."""
    numbers, rest = [], key
    while rest:
        signed_length = int.from_bytes(rest[:2]) - _NO_BYTES
        length = abs(signed_length)
        if len(rest) < 2 + length:
            return ()
        number, rest = int.from_bytes(rest[2 : 2 + length]), rest[2 + length :]
        numbers.append(number - 256**length if signed_length < 0 else number)
    return tuple(numbers)


def write_members(members: Members) -> bytes:
    """The key, a line of JSON with the count and the last address, and the steps in between.

    The steps are JSON in a zstd frame, and are left out for a run.
    """
    written = key_of(members.first) + to_json([len(members), *members.last]) + b"\n"
    if members.is_run:
        return written
    return written + zstandard.compress(to_json(np.diff(members.table, axis=0).tolist()))


def read_members(key: bytes, written: bytes, count: int) -> Members | None:
    """None if they are damaged. Format 1 has only the key, which begins a run of `count`."""
    if not ((first := numbers_in(key)) and written.startswith(key)):
        return None
    if written == key:
        return Members.of_run(Run(first[:-1], first[-1], first[-1] + count))
    line, _, steps = written[len(key) :].partition(b"\n")
    try:
        count, *last = map(int, from_json(line))
    except _UNREADABLE:
        return None
    span = first, tuple(last)
    members = Members(span, count, partial(_table, span, count, steps))
    return members if count > 0 and members.is_run != bool(steps) else None


def block_around(space: Space, address: Address) -> Run:
    """The instances of a built-in puzzle that are solved and stored together with this one."""
    size, number = address[:-1], address[-1]
    cells, instances = space.steps(size), space.instances_in(size)
    # Answers share a strand for each row and column, so a small size fits into one block whole.
    length = cells if sum(size) * cells <= _LARGE_NUMBERS else max(1, _LARGE_NUMBERS // cells)
    start = number - number % length
    return Run(size, start, min(start + length, instances))


def by_block(space: Space, runs: Iterable[Run]) -> Iterator[tuple[Run, list[Run]]]:
    """Each such block that `runs` touch, with their parts in it. They must be in order."""
    block, parts = None, list[Run]()
    for group, start, stop in runs:
        while start < stop:
            if not (block and block.group == group and start < block.stop):
                if block:
                    yield block, parts
                block, parts = block_around(space, (*group, start)), []
            parts.append(Run(group, start, min(block.stop, stop)))
            start = block.stop
    if block:
        yield block, parts


def _table(span: Span, count: int, steps: bytes) -> Table:
    with suppress(*_UNREADABLE):
        rows: Table = as_table(span)[0] + _offsets(steps)
        if len(rows) == count and tuple(rows[-1]) == span[1]:
            return rows
    raise DamagedBlock("The list of a block's instances cannot be decoded.")


@lru_cache(maxsize=256)
def _offsets(steps: bytes) -> Table:
    """The blocks of a regular range have the same few patterns of steps."""
    rows = from_json(zstandard.decompress(steps))
    return as_table(np.array([[0] * len(rows[0]), *rows], object).cumsum(axis=0))
