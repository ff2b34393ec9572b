"""Output goes to stdout, and progress and remarks go to stderr.

rich is slow to import, so only the functions that draw with it do.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.progress import Progress

_PLAIN_INTERVAL = 2.0


def print_json(document: object) -> None:
    """The document may be a pydantic model, or hold some."""
    print(json.dumps(document, indent=2, default=lambda model: model.model_dump(mode="json")))


def print_list(
    items: Sequence[Any], as_json: bool, cells: Callable[[Any], dict[str, object]], if_empty: str
) -> None:
    """`cells` gives an item's row of the table, by heading."""
    if as_json:
        print_json(items)
    elif rows := list(map(cells, items)):
        print_table(list(rows[0]), [list(row.values()) for row in rows])
    else:
        remark(if_empty)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are never wrapped or cut, so that ids can be copied and lines can be piped.

    rich's own `Table` would take a second for a list of results.
    """
    from rich.cells import cell_len, set_cell_size

    lines = [
        ["-" if cell is None else printable(str(cell)) for cell in row] for row in (headings, *rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(set_cell_size, line, widths)).rstrip())


def remark(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Escape control characters, so that someone else's text cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes = int(seconds // 60)
    if minutes < 60:
        return f"{minutes} min {int(seconds % 60)} s"
    return f"{minutes // 60} h {minutes % 60} min"


class ProgressBars:
    """A live bar per label on a terminal, and an occasional plain line anywhere else."""

    def __init__(self, live: "Progress | None") -> None:
        self._live = live
        self._printed: dict[str, tuple[float, int, str]] = {}

    def update(
        self,
        label: str,
        done: int,
        total: int | None,
        *,
        fraction: float | None = None,
        rate: float | None = None,
        eta_seconds: float | None = None,
        note: str = "",
    ) -> None:
        """`fraction` is the share of the work done, where that is not `done / total`."""
        finished = done == total
        parts = [f"{done:,}/{total:,}" if total else f"{done:,}"]
        if rate:
            parts.append(f"{rate:,.0f}/s" if rate >= 10 else f"{rate:.2g}/s")
        if eta_seconds is not None and not finished:
            parts.append(f"ETA {duration(eta_seconds)}")
        status = "  ".join([*parts, note]).rstrip()

        if self._live is None:
            at, last_done, last_note = self._printed.get(label, (float("-inf"), -1, ""))
            due = finished or time.monotonic() - at >= _PLAIN_INTERVAL
            if note != last_note or (due and done != last_done):
                self._printed[label] = (time.monotonic(), done, note)
                remark(f"{label}: {status}")
            return
        known = {task.description: task.id for task in self._live.tasks}
        task = known[label] if label in known else self._live.add_task(label, total=1, status="")
        share = fraction if fraction is not None else done / total if total else 0
        self._live.update(task, completed=share, status=status)

    def counter(self, label: str) -> Callable[[int, int], None]:
        """A callback that takes `done` and `total`, and works out the rate."""
        began = time.monotonic()
        return lambda done, total: self.update(
            label, done, total, rate=done / (time.monotonic() - began)
        )


@contextmanager
def progress_bars() -> Iterator[ProgressBars]:
    if not sys.stderr.isatty():
        yield ProgressBars(None)
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn
    from rich.table import Column

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TextColumn("{task.fields[status]}", markup=False, table_column=Column(no_wrap=False)),
        console=Console(stderr=True),
        refresh_per_second=5,
        redirect_stdout=False,
    ) as live:
        yield ProgressBars(live)
