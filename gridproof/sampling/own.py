"""The instances that a setter brings, in `samples` and with `generate`."""

from collections.abc import Iterator
from itertools import islice
from random import Random

from gridproof.errors import InvalidInput
from gridproof.puzzle import Puzzle
from gridproof.sampling.region import Region
from gridproof.space import Params, Where

_FIRST_YIELDS = 100


def chosen(puzzle: Puzzle, where: Where) -> list[Params]:
    """The puzzle's `samples` and what `generate` yields first, as far as the range holds them."""
    return puzzle.apply(_chosen, where)


def _chosen(puzzle: Puzzle, where: Where) -> list[Params]:
    region = Region(puzzle.space, where)
    own = [*puzzle.examples, *islice(generated(puzzle, Random(0)), _FIRST_YIELDS)]
    return list({puzzle.space.rank(p): p for p in own if region.nearest(p) == p}.values())


def generated(puzzle: Puzzle, chance: Random) -> Iterator[Params]:
    for written in puzzle.generate(chance) if puzzle.generate else ():
        try:
            yield puzzle.instance_from(written)
        except (InvalidInput, TypeError, ValueError) as error:
            message = f"`generate` yielded {written!r:.200}, which is no instance: {error}"
            raise InvalidInput(message) from error
