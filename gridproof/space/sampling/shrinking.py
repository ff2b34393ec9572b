"""Turn a large instance that fails into a small one."""

from collections.abc import Callable

from gridproof.space import Params, Space, Where
from gridproof.space.sampling.region import Region, halfway

_SHRINKING_TRIES = 600


def shrink(space: Space, where: Where, params: Params, fails: Callable[[Params], bool]) -> Params:
    """Find a small instance that still fails, by moving parameters towards zero.

    It is not always the smallest, since a bug need not show in every instance above some size.
    """
    region, passed, tries = Region(space, where), set(), 0

    def improves(wanted: Params) -> bool:
        nonlocal params, tries
        for candidate in region.near(wanted):
            if (rank := space.rank(candidate)) < space.rank(params):
                if rank in passed or tries == _SHRINKING_TRIES:
                    return False
                tries += 1
                if fails(candidate):
                    params = candidate
                    return True
                passed.add(rank)
                return False
        return False

    while True:
        before = params
        # One fraction may happen to pass, as where a bug shows only in even numbers.
        while any(
            improves({n: v * part // 16 for n, v in params.items()}) for part in range(4, 12)
        ):
            pass
        for name in space.names:
            passing = 0
            improves(params | {name: 0})
            while (middle := halfway(passing, params[name])) not in (passing, params[name]):
                failing = params[name]
                if not improves(params | {name: middle}) or params[name] == failing:
                    passing = middle
        if params == before:
            return params
