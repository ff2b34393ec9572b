"""Reading requests strictly: a misspelt name is an error, never a silent default."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar

from fastapi import Header, Path, Query
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from gridproof.errors import InvalidInput
from gridproof.puzzle import Puzzle
from gridproof.space import Domain, parse_range

Row = TypeVar("Row")
Key = TypeVar("Key", bound=tuple[Any, ...])

JobId: TypeAlias = Annotated[str, Path(alias="id")]
IdempotencyKey: TypeAlias = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern="^[ -~]{1,200}$",
        description="A repeat with the same key returns the same job.",
    ),
]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _name_what_is_allowed(cls, data: Any) -> Any:
        for name in data if isinstance(data, dict) else ():
            if name not in cls.model_fields:
                context = {"name": ascii(name[:40])[1:-1], "allowed": ", ".join(cls.model_fields)}
                raise PydanticCustomError("unknown_field", "Unknown field", context)
        return data


class Sizes(Input):
    R: Annotated[str | None, Query(examples=["1-5"])] = None
    """A number or an inclusive range such as 1-50. Left out: the standard domain."""
    C: Annotated[str | None, Query(examples=["3"])] = None

    def domain(self, puzzle: Puzzle, max_cells: int) -> Domain:
        R, C = (
            None if text is None else parse_range(name, text)
            for name, text in (("R", self.R), ("C", self.C))
        )
        return Domain.checked(puzzle, R, C, max_cells)

    @property
    def given(self) -> bool:
        return self.R is not None or self.C is not None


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
