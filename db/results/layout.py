"""Which instances share a block, and the key under which that block is stored.

Both are part of the stored format, so neither can change without a migration.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeAlias

from gridproof.errors import Interrupted, InvalidInput
from gridproof.puzzle import Puzzle
from gridproof.space import Group, Position, Run

#: Blocks in order, each with the parts of it that a job is about.
Parts: TypeAlias = dict[Run, list[Run]]

#: The puzzles that have large blocks. This must not follow the registry, which may grow.
_LARGE_BLOCKS = ("collect-all-coins", "click-on-all", "lilypads")
_LARGE_NUMBERS = 2**20
_SMALL_NUMBERS = 2**17  # Plain Python has to solve any other puzzle's block in one go.
_NO_BYTES = 2**15  # The length prefix of zero. Those of negative numbers lie below it.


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


def block_key(block: Run) -> bytes:
    return key_of((*block.group, block.start))


def instances_per_block(puzzle: Puzzle, group: Group) -> int:
    """The most that a block holds. Its space may keep fewer instances together."""
    steps = puzzle.space.steps(group)
    if puzzle.id not in _LARGE_BLOCKS:
        return max(1, _SMALL_NUMBERS // steps)
    # Answers share a strand for each row and column, so a small size fits into one block whole.
    return steps if sum(group) * steps <= _LARGE_NUMBERS else max(1, _LARGE_NUMBERS // steps)


def block_around(puzzle: Puzzle, position: Position) -> Run:
    """The run of instances that shares a block with the one at `position`."""
    together = puzzle.space.stored_with(position)
    length = instances_per_block(puzzle, position.group)
    start = position.number - (position.number - together.start) % length
    return Run(position.group, start, min(start + length, together.stop))


def blocks_named(puzzle: Puzzle, keys: list[bytes], max_cells: int) -> list[Run | None]:
    """None for a key that is damaged, or names instances that an edited plug-in no longer has."""
    return puzzle.apply(_blocks_named, keys, max_cells) if keys else []


def by_block(puzzle: Puzzle, runs: Iterable[Run]) -> Iterator[tuple[Run, list[Run]]]:
    """Each block that `runs` touch, with the parts of it that they cover. They must be in order."""
    block, parts = None, list[Run]()
    for run in runs:
        group, start, stop = run.group, run.start, run.stop
        while start < stop:
            if not (block and block.group == group and start < block.stop):
                if block:
                    yield block, parts
                block, parts = block_around(puzzle, Position(group, start)), []
            if (end := min(block.stop, stop)) <= start:
                raise Interrupted(f"{puzzle.id} has other instances than when this was planned.")
            parts.append(Run(group, start, end))
            start = end
    if block:
        yield block, parts


def _blocks_named(puzzle: Puzzle, keys: list[bytes], max_cells: int) -> list[Run | None]:
    def named(numbers: tuple[int, ...]) -> Run | None:
        with suppress(InvalidInput, ArithmeticError, LookupError, ValueError):
            position = Position(numbers[:-1], numbers[-1])
            block = block_around(puzzle, position)
            first = puzzle.space.check(puzzle.space.instance(block.group, block.start), max_cells)
            if puzzle.space.locate(first) == position:
                return block
        return None

    return [named(numbers_in(key)) for key in keys]
