"""Reading requests strictly: a misspelt name is an error, never a silent default."""

from typing import Annotated, Any, TypeAlias

from fastapi import Header, Query
from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import PydanticCustomError

from gridproof.puzzle import Puzzle
from gridproof.space import Domain, parse_range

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
