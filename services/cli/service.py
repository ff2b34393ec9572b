"""The commands about the service as a whole: its puzzles, its workers and its queue."""

import typer

from gridproof.schemas.puzzles import PuzzleInfo
from gridproof.schemas.queue import QueueStatus, Worker
from services.cli import options
from services.cli.connection import connect
from services.cli.terminal import print_list, printable, remark

app = typer.Typer(rich_markup_mode=None)
queue = typer.Typer(rich_markup_mode=None, no_args_is_help=True, help="Pause and resume the queue.")
app.add_typer(queue, name="queue")


@app.command()
def puzzles(as_json: options.Json = False) -> None:
    """List the puzzles."""
    with connect() as connection:
        found = connection.client.puzzles()
    print_list(found.items, as_json, _puzzle_cells, "No puzzles.")
    for name, cause in found.unavailable.items():
        remark(printable(f"{name} is unavailable. {cause}"))


@app.command()
def workers(as_json: options.Json = False) -> None:
    """List the live workers."""
    with connect() as connection:
        found = connection.client.workers()
    print_list(found.items, as_json, _worker_cells, "No workers are running.")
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


def _puzzle_cells(puzzle: PuzzleInfo) -> dict[str, object]:
    count, sampled = puzzle.domain.instances, puzzle.domain.sampled
    uncounted = "too many to count" if sampled else "counted by a job"
    return {
        "PUZZLE": puzzle.id,
        "PARAMETERS": " ".join(puzzle.parameters),
        "INSTANCES": uncounted if count is None else f"{count:,}",
        "COVERED": "by a sample" if sampled else "whole",
    }


def _worker_cells(worker: Worker) -> dict[str, object]:
    identity = {"WORKER": worker.id, "HOST": worker.host, "PID": worker.pid}
    judges = "yes" if worker.judges else "no"
    return {**identity, "STATE": worker.state, "JOB": worker.job, "JUDGES": judges}


def _summary(status: QueueStatus) -> str:
    state = "paused" if status.paused else "not paused"
    shards = f"Shards running: {status.running_shards:,}, waiting: {status.waiting_shards:,}."
    return printable(f"The queue is {state}. {shards} {status.broker_error or ''}".strip())
