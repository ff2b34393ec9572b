"""The commands about the service as a whole: its puzzles, its workers and its queue."""

import typer

from gridproof.schemas.puzzles import PuzzleInfo
from gridproof.schemas.queue import QueueStatus
from services.cli import options
from services.cli.connection import connect
from services.cli.terminal import print_json, print_table, printable, remark

app = typer.Typer(rich_markup_mode=None)
queue = typer.Typer(rich_markup_mode=None, no_args_is_help=True, help="Pause and resume the queue.")
app.add_typer(queue, name="queue")


@app.command()
def puzzles(as_json: options.Json = False) -> None:
    """List the puzzles."""
    with connect() as connection:
        found = connection.client.puzzles()
    if as_json:
        print_json([puzzle.model_dump(mode="json") for puzzle in found.items])
    else:
        print_table(("PUZZLE", "PARAMETERS", "INSTANCES", "COVERED"), map(_cells, found.items))
    for name, cause in found.unavailable.items():
        remark(printable(f"{name} is unavailable. {cause}"))


@app.command()
def workers(as_json: options.Json = False) -> None:
    """List the live workers."""
    with connect() as connection:
        found = connection.client.workers()
    if as_json:
        print_json([worker.model_dump(mode="json") for worker in found.items])
    elif found.items:
        rows = [
            (w.id, w.host, w.pid, w.state, w.job or "-", "yes" if w.judges else "no")
            for w in found.items
        ]
        print_table(("WORKER", "HOST", "PID", "STATE", "JOB", "JUDGES"), rows)
    else:
        remark("No workers are running.")
    remark(_summary(found))


@queue.command()
def pause(as_json: options.Json = False) -> None:
    """Let running shards finish, and start no others. Jobs are still accepted, and wait."""
    with connect() as connection:
        status = connection.client.pause()
    print(status.model_dump_json(indent=2) if as_json else _summary(status))


@queue.command()
def resume(as_json: options.Json = False) -> None:
    """Go on after a pause."""
    with connect() as connection:
        status = connection.client.resume()
    print(status.model_dump_json(indent=2) if as_json else _summary(status))


def _cells(puzzle: PuzzleInfo) -> tuple[str, ...]:
    """The instances are those of the standard range."""
    count = (
        "too many to count" if puzzle.domain.instances is None else f"{puzzle.domain.instances:,}"
    )
    covered = "by a sample" if puzzle.domain.sampled else "whole"
    return puzzle.id, " ".join(puzzle.parameters), count, covered


def _summary(status: QueueStatus) -> str:
    state = "paused" if status.paused else "not paused"
    shards = f"Shards running: {status.running_shards:,}, waiting: {status.waiting_shards:,}."
    return printable(f"The queue is {state}. {shards} {status.broker_error or ''}".strip())
