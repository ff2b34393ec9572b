"""The list of commands. A command's module is imported only when it runs, to start quickly."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import gridproof

#: For each command, the module whose `app` has it and its line in `--help`.
COMMANDS = {
    "precompute": ("sweeps", "Solve, verify and store a range."),
    "answer": ("results", "Print the verified answer."),
    "check": ("check", "Check the answer on stdin, here and without a server."),
    "up": ("serving", "Run the API, the dashboard and workers on this machine."),
    "api": ("serving", "Run the API and the dashboard, without workers."),
    "worker": ("serving", "Run workers, without an API."),
    "jobs": ("jobs", "List, watch, cancel, retry and delete jobs."),
    "report": ("jobs", "Show what a job found."),
    "audit": ("sweeps", "Replay everything that is stored, or a range that ought to be."),
    "results": ("results", "List stored results, without their answers."),
    "export": ("export", "Export stored results, one row per instance."),
    "grade": ("grade", "Grade a file of answers."),
    "judge": ("judge", "Run a solution on every instance, smallest first."),
    "package": ("package", "Write a Kattis problem package."),
    "mutate": ("package", "Test a puzzle's validator on damaged answers."),
    "checker": ("main", "Act as a testlib or Kattis checker."),  # `main` runs it without Typer.
    "puzzles": ("service", "List the puzzles."),
    "workers": ("service", "List the live workers."),
    "queue": ("service", "Pause and resume the queue."),
    "tokens": ("tokens", "Create, list and revoke named tokens."),
    "store": ("store", "Copy the whole store, or delete results from it."),
}


class _LazyCommands(TyperGroup):
    """It lists placeholders, and imports the real command once one of them is chosen."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for name, (_, line) in COMMANDS.items():
            self.add_command(TyperCommand(name, short_help=line))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name:
            module = import_module(f"services.cli.{COMMANDS[name][0]}")
            command = typer.main.get_group(module.app).commands[name]
        return name, command, rest


app = typer.Typer(
    cls=_LazyCommands, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gridproof {gridproof.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Solve, verify, store and serve constructive puzzles, and judge other people's solutions."""
