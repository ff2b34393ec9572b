"""Check one answer at once."""

from dataclasses import asdict
from typing import Any

from anyio import to_thread
from fastapi import APIRouter
from pydantic import Field, StrictBool

from gridproof.engine.checking import check_answer, replayable
from gridproof.findings.reports import Model
from gridproof.space import check_params
from services.api.context import PathPuzzle, Shared
from services.api.inputs import Input

router = APIRouter(prefix="/v1", tags=["judging"])


class CheckRequest(Input):
    params: dict[str, Any] = Field(examples=[{"R": 1, "C": 3}])
    answer: Any = Field(examples=[[0, 1, 2]])
    """A list of integers or of pairs, or text in any common notation."""
    counted: StrictBool = False
    """The text begins with how many numbers follow."""


class CheckReply(Model):
    """The fields of a verdict, and the answer that it is about."""

    valid: bool
    code: str
    step: int | None
    """The index from 0 of the first illegal move. Null if no one move is at fault."""
    message: str
    answer: list[int] | None
    """The numbers as they were read, if they are readable and few and small enough to replay."""


@router.post("/puzzles/{puzzle}/check")
async def check(context: Shared, puzzle: PathPuzzle, body: CheckRequest) -> CheckReply:
    """Replay an answer. Right or wrong, the reply is 200 with a verdict."""
    params = check_params(puzzle, body.params, context.settings.max_cells)

    def judge() -> CheckReply:
        verdict = check_answer(puzzle, params, body.answer, body.counted)
        return CheckReply(**asdict(verdict), answer=replayable(body.answer, body.counted))

    return await to_thread.run_sync(judge, limiter=context.checkers[puzzle.id])
