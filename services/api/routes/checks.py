"""Check one answer at once."""

import json
from dataclasses import asdict
from typing import Any

from anyio import to_thread
from fastapi import Request
from pydantic import Field, StrictBool, ValidationError

from gridproof.engine.checking import REPLAYABLE_NUMBERS, check_answer, read_answer, replayable
from gridproof.errors import InvalidInput, LimitExceeded, MalformedAnswer
from gridproof.findings.reports import Model
from gridproof.space import check_params, size_of
from gridproof.verdict import IllegalMove, Verdict
from services.api.context import AppContext, PathPuzzle
from services.api.errors import explain
from services.api.inputs import Input
from services.api.route import Policy, new_router

router = new_router("judging")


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


_BODY = {
    "required": True,
    "content": {"application/json": {"schema": CheckRequest.model_json_schema()}},
}


@router.post("/puzzles/{puzzle}/check", openapi_extra={"requestBody": _BODY})
@Policy("read", max_concurrent=8, body="answer")
async def check(context: AppContext, puzzle: PathPuzzle, request: Request) -> CheckReply:
    """Replay an answer. Right or wrong, the reply is 200 with a verdict."""
    data = await request.body()

    def judge() -> CheckReply:
        # The body is parsed here and not by FastAPI, so that waiting ones stay small.
        body = _parse(data, context.settings.max_cells)
        params = check_params(puzzle, body.params, context.settings.max_cells)
        try:
            numbers = read_answer(body.answer, body.counted)
        except MalformedAnswer as error:
            return CheckReply(**asdict(Verdict.reject(error.code, str(error))), answer=None)
        R, C = size_of(params)
        echoed = replayable(numbers, most=max(REPLAYABLE_NUMBERS, 2 * R * C + 2))
        return CheckReply(**asdict(check_answer(puzzle, params, numbers)), answer=echoed)

    return await to_thread.run_sync(judge, limiter=context.checkers[puzzle.id])


def _parse(data: bytes, max_cells: int) -> CheckRequest:
    """16 MB of `[],` would become 400 MB of lists, so the punctuation is counted first."""
    limit = 4 * max(max_cells, 2**20)  # A move that is written as `[r, c],` has four marks.
    if sum(map(data.count, b'[]{},:"')) > limit:
        raise LimitExceeded(
            f"The body has too many values: it is past the limit of {limit:,} brackets, commas "
            "and quotes (GRIDPROOF_MAX_CELLS)."
        )
    try:
        return CheckRequest.model_validate(json.loads(data))
    except ValidationError as error:
        raise explain([e | {"loc": ("body", *e["loc"])} for e in error.errors()]) from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The body is not valid JSON: {error}.") from None
