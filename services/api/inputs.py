"""Reading requests strictly: a misspelt name is an error, never a silent default."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar
from urllib.parse import unquote

from fastapi import Header, Query, Request
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from gridproof.domain import Domain
from gridproof.errors import InvalidInput, excerpt
from gridproof.puzzle import Puzzle
from gridproof.schemas.selection import Selection
from gridproof.settings.model import Settings
from gridproof.space.values import parse_range, parse_where

Row = TypeVar("Row")
Key = TypeVar("Key", bound=tuple[Any, ...])

IdempotencyKey: TypeAlias = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern="^[ -~]{1,200}$",
        description="A repeat with the same key returns the same job.",
    ),
]
#: How /docs shows what `instance_in` reads. The name is never sent, but generated clients make a
#: variable of it, and openapi-python-client has a `params` of its own.
INSTANCE_PARAMETER = {
    "name": "instance",
    "in": "query",
    "required": True,
    "description": "The puzzle's `parameters`, each as a query parameter of its own.",
    "schema": {
        "type": "object",
        "additionalProperties": {"type": "integer"},
        "examples": [{"R": 1, "C": 3}],
    },
}


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=False)

    @model_validator(mode="before")
    @classmethod
    def _name_what_is_allowed(cls, data: Any) -> Any:
        for name in data if isinstance(data, dict) else ():
            if name not in cls.model_fields:
                message = f"Unknown field {excerpt(name)}. Allowed: {', '.join(cls.model_fields)}."
                raise InvalidInput(message, field=name[:40])
        return data


class RangeQuery(Input):
    """The bounds of a `Selection`, as a query writes them."""

    R: Annotated[str | None, Query(examples=["1-5"])] = None
    """For a grid, the rows: a number or an inclusive range such as 1-50."""
    C: Annotated[str | None, Query(examples=["3"])] = None
    where: list[str] = []
    """NAME=7, NAME=2-6 or NAME=-9..9. A parameter that is left out has its standard range."""

    @property
    def selection(self) -> Selection:
        return Selection(
            R=None if self.R is None else parse_range("R", self.R),
            C=None if self.C is None else parse_range("C", self.C),
            where=parse_where(self.where),
        )

    def domain(self, puzzle: Puzzle, settings: Settings) -> Domain:
        return self.selection.domain(puzzle, settings)


def instance_in(request: Request) -> dict[str, str]:
    """Each puzzle has parameters of its own, so FastAPI cannot read them for us."""
    given: dict[str, str] = {}
    query = request.scope["query_string"].decode("latin-1").replace("+", " ")
    for pair in filter(None, query.split("&")):  # `parse_qsl` would take a twentieth of a lookup.
        name, _, text = pair.partition("=")
        name, text = unquote(name), unquote(text)
        if given.setdefault(name, text) != text:
            raise InvalidInput(f"Parameter {excerpt(name)} is given twice.", field=name)
    return given


class Offset(NamedTuple):
    """The sort key of a list that is read by position."""

    rows: Annotated[int, Field(ge=0, lt=10**9)]


class TimeAndId(NamedTuple):
    """The sort key of a list that has its newest rows first."""

    time: Annotated[float, Field(allow_inf_nan=False)]
    id: Annotated[str, Field(pattern=r"^\w{1,40}$")]


class Paged(Input):
    """A cursor is the sort key at which a list goes on, with ~ between its parts."""

    limit: int = Field(50, ge=1, le=200)
    cursor: str | None = None
    """The `next_cursor` of the page before."""

    def position(self, key: type[Key]) -> Key | None:
        try:
            return TypeAdapter(key).validate_python(self.cursor.split("~")) if self.cursor else None
        except ValidationError:
            raise InvalidInput("This cursor is not from this list.", field="cursor") from None

    def page(
        self, rows: Sequence[Row], key_of: Callable[[Row], Sequence[object]]
    ) -> tuple[Sequence[Row], str | None]:
        """Cut `rows` to the limit. If that leaves any out, the last that stays gives a cursor."""
        kept = rows[: self.limit]
        return kept, cursor_at(*key_of(kept[-1])) if rows[self.limit :] else None


def cursor_at(*key: object) -> str:
    return "~".join(map(str, key))
