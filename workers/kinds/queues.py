"""The broker's queues, among which a kind chooses, and how much of the workers each may take."""

from dataclasses import dataclass

from gridproof import registry
from gridproof.schemas.resources import Reason


@dataclass(frozen=True)
class Queue:
    name: str

    def window(self, workers: int, others_are_busy: bool) -> int:
        """How many of its shards may be published or running at once."""
        return 2 * workers  # With one running and one ready, no worker waits for its next.

    def admits_urgent_shards(self) -> bool:
        """Whether an urgent shard may pass a full window, which is safe only if it cannot hang."""
        return True

    def without_workers(self) -> Reason:
        """What a job says while no worker listens to this queue."""
        message = "No workers are running. Start some with `gridproof worker`."
        return Reason(code="no_workers", message=message)


class _PluginQueue(Queue):
    """Each plug-in has a queue of its own, so that its shards reach only workers that have it."""

    def window(self, workers: int, others_are_busy: bool) -> int:
        return max(1, workers - 1)  # A plug-in that hangs leaves a worker for the other puzzles.

    def admits_urgent_shards(self) -> bool:
        return False


class _SandboxQueue(Queue):
    """Uploaded code, which only workers that were started with `--judge` run."""

    def window(self, workers: int, others_are_busy: bool) -> int:
        # A judging can last for hours, and must leave room for other work.
        return max(1, workers // 2) if others_are_busy else 2 * workers

    def without_workers(self) -> Reason:
        advice = "Start some with `gridproof worker --judge`."
        return Reason(
            code="no_judge_workers", message=f"No running worker takes uploaded code. {advice}"
        )


BUILTIN_QUEUE = Queue("gridproof")
SANDBOX_QUEUE = _SandboxQueue("gridproof-sandbox")


def queue_for(puzzle_id: str) -> Queue:
    is_builtin = puzzle_id in registry.BUILTIN
    return BUILTIN_QUEUE if is_builtin else _PluginQueue(f"gridproof.{puzzle_id}")


def installed_queues(sandbox: bool = True) -> list[str]:
    names = {queue_for(puzzle_id).name for puzzle_id in registry.ids()}
    return sorted(names | {SANDBOX_QUEUE.name} if sandbox else names)
