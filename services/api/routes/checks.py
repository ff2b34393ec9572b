"""Check one answer at once."""

from dataclasses import asdict
from typing import Any

from anyio import to_thread
from fastapi import APIRouter
from pydantic import Field, StrictBool

from gridproof.engine.checking import REPLAYABLE_NUMBERS, check_answer, read_answer, replayable
from gridproof.errors import MalformedAnswer
from gridproof.findings.reports import Model
from gridproof.space import check_params, size_of
from gridproof.verdict import IllegalMove, Verdict
from services.api.check_body import CheckRoute
from services.api.context import PathPuzzle, Shared
from services.api.inputs import Input

router = APIRouter(prefix="/v1", tags=["judging"], route_class=CheckRoute)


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
    first_illegal: IllegalMove | None
    """For `wrong_length`: the first illegal move among those given, if there is one."""
    refutes: bool
    """The answer is valid, although the puzzle calls the instance impossible: it has a bug."""
    answer: list[int] | None
    """The numbers as they were read, unless they are unreadable, huge or far too many."""


@router.post("/puzzles/{puzzle}/check")
async def check(context: Shared, puzzle: PathPuzzle, body: CheckRequest) -> CheckReply:
    """Replay an answer. Right or wrong, the reply is 200 with a verdict."""

    def judge() -> CheckReply:
        params = check_params(puzzle, body.params, context.settings.max_cells)
        try:
            numbers = read_answer(body.answer, body.counted)
        except MalformedAnswer as error:
            return CheckReply(**asdict(Verdict.reject(error.code, str(error))), answer=None)
        R, C = size_of(params)
        echoed = replayable(numbers, most=max(REPLAYABLE_NUMBERS, 2 * R * C + 2))
        return CheckReply(**asdict(check_answer(puzzle, params, numbers)), answer=echoed)

    return await to_thread.run_sync(judge, limiter=context.checkers[puzzle.id])
