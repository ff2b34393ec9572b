"""What a user can choose about how a file is read, and the error that asks for a choice."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from pydantic import BaseModel, Field

from gridproof.errors import InvalidInput, excerpt

ChoiceField: TypeAlias = Literal["column", "name_column", "unnamed", "sheet", "encoding", "puzzle"]

#: As the only chosen name column, this says that the whole file is one person's.
NO_NAMES = "none"

_ADVICE = {
    "column": "With `--column ROLE=HEADING` for each, choose among {}.",
    "name_column": "With `--name-column`, choose one or more of {}, "
    f"or `{NO_NAMES}` if all rows are one person's.",
    "unnamed": "`--unnamed above` gives such a row the name above it, and `--unnamed apart` "
    "grades it as nobody's. Or, with `--name-column`, choose one or more of {}.",
    "sheet": "With `--sheet`, choose one of {}.",
    "encoding": "`--encoding` takes names such as {}.",
}


class Choices(BaseModel, defer_build=True):
    columns: dict[str, str] = Field(default_factory=dict)
    """Headings by role, which is a parameter's name or `answer`."""
    name_columns: tuple[str, ...] = ()
    unnamed: Literal["above", "apart"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    counted: bool = False


class ChoiceNeeded(InvalidInput):
    """A file can only be graded once someone has chosen among `options`.

    The message names the command's option. `problem` does not, so that a page can show it.
    """

    field: ChoiceField

    def __init__(
        self,
        problem: str,
        field: ChoiceField,
        options: Iterable[str],
        suggested: Iterable[str] = (),
        puzzles: Sequence[str] = (),
    ) -> None:
        self.problem, self.options, self.suggested = problem, list(options)[:100], list(suggested)
        listed = ", ".join(excerpt(option, 100) for option in self.options)
        message = f"{problem} {_ADVICE[field].format(listed or 'its other columns')}"
        if puzzles:  # The file may be meant for one of these, which would settle the question too.
            message += f" Its columns fit the puzzle {' or '.join(puzzles)}."
            field, self.options, self.suggested = "puzzle", list(puzzles), []
        super().__init__(message, field=field)


def split_columns(choices: Iterable[str]) -> dict[str, str]:
    """Headings by role, from choices that are written ROLE=HEADING."""
    columns: dict[str, str] = {}
    for choice in choices:
        role, equals, heading = map(str.strip, choice.partition("="))
        if not equals or columns.setdefault(role, heading) != heading:
            rule = "Choose one column for each role, as in answer=Response."
            raise InvalidInput(f"Cannot use {excerpt(choice)}. {rule}", field="column")
    return columns
