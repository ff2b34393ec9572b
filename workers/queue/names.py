"""The broker's queues, and how much of the workers each may take.

Each plug-in has a queue of its own, so that its shards reach only workers that have it. So has
uploaded code, which only workers started with `--judge` run.
"""

from gridproof import registry

BUILTIN_QUEUE = "gridproof"
SANDBOX_QUEUE = "gridproof-sandbox"


def queue_for(puzzle_id: str) -> str:
    return BUILTIN_QUEUE if puzzle_id in registry.BUILTIN else f"gridproof.{puzzle_id}"


def installed_queues(sandbox: bool = True) -> list[str]:
    queues = {queue_for(puzzle_id) for puzzle_id in registry.ids()}
    return sorted(queues | {SANDBOX_QUEUE} if sandbox else queues)


def window(queue: str, workers: int, others_are_busy: bool) -> int:
    """How many shards of a queue may be published or running at once."""
    if queue == SANDBOX_QUEUE and others_are_busy:
        return max(1, workers // 2)  # a judging can last for hours, and must leave room
    if queue in (BUILTIN_QUEUE, SANDBOX_QUEUE):
        return 2 * workers  # one running and one ready, so that no worker waits for its next
    return max(1, workers - 1)  # a plug-in that hangs leaves a worker for the other puzzles
