"""Each plug-in has a queue of its own, so that its shards reach only workers that have it."""

from gridproof import registry

BUILTIN_QUEUE = "gridproof"


def queue_for(puzzle_id: str) -> str:
    return BUILTIN_QUEUE if puzzle_id in registry.BUILTIN else f"gridproof.{puzzle_id}"


def installed_queues() -> list[str]:
    return sorted({queue_for(puzzle_id) for puzzle_id in registry.ids()})
