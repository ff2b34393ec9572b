"""The body of a request for a solve or audit job."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, StrictBool, ValidationError, WrapValidator
from pydantic import StrictInt as Int
from pydantic_core import PydanticCustomError
from pydantic_core.core_schema import ValidatorFunctionWrapHandler

from db.results.block_format import block_around
from gridproof import registry
from gridproof.errors import InvalidInput
from gridproof.puzzle import Puzzle
from gridproof.schemas.labels import MAX_LABELS
from gridproof.space import Domain, Params, check_params, position_of
from services.api.inputs import Input

_ONLY_FOR = {"force": "solve", "damaged": "solve", "stored": "audit"}


def _one_message(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        message = "must be a whole number, or an inclusive range such as [1, 50]"
        raise PydanticCustomError("side", message) from None


Side: TypeAlias = Annotated[Int | tuple[Int, Int] | None, WrapValidator(_one_message)]


class JobRequest(Input):
    puzzle: str = Field(examples=list(registry.BUILTIN))
    R: Side = Field(None, examples=[[1, 5]])
    """A number or an inclusive range. Left out: the standard domain."""
    C: Side = Field(None, examples=[3])
    kind: Literal["solve", "audit"] = "solve"
    force: StrictBool = False
    """Solve everything again, instead of only what is missing or stale."""
    stored: StrictBool = False
    """Audit exactly what is stored, of any size, instead of a range."""
    damaged: StrictBool = False
    """Solve exactly what audits have found damaged, instead of a range."""
    instance: dict[str, Any] | None = Field(None, examples=[None])
    """Cover this instance instead of a range, ahead of all sweeps. Its block is solved whole."""
    labels: dict[str, str] = Field({}, max_length=MAX_LABELS, examples=[{"build": "41"}])

    def fields(self, puzzle: Puzzle, max_cells: int) -> dict[str, object]:
        """The request as the job's kind takes it."""
        for name, kind in _ONLY_FOR.items():
            if getattr(self, name) and self.kind != kind:
                raise InvalidInput(f"{name} applies to {kind} jobs only.", field=name)
        scopes = [name for name in ("stored", "damaged", "instance") if getattr(self, name)]
        if scopes[1:] or (scopes and (self.R, self.C) != (None, None)):
            message = "Give only one of stored, damaged, instance, and a range in R and C."
            raise InvalidInput(message, field=scopes[0])
        flags: dict[str, object] = self.model_dump(include=set(_ONLY_FOR))
        if self.instance is not None:
            return flags | single_answer(puzzle, check_params(puzzle, self.instance, max_cells))
        return (
            flags
            if scopes
            else {**flags, **Domain.checked(puzzle, self.R, self.C, max_cells).bounds}
        )


def single_answer(puzzle: Puzzle, params: Params) -> dict[str, object]:
    """The request for one instance, which names the block that it is stored in."""
    R, C, start, _ = block_around(puzzle, position_of(puzzle, params))
    return {"R": (R, R), "C": (C, C), "block": start, "instance": params}
