"""Check one answer at once."""

import math
from dataclasses import dataclass
from typing import Any

from anyio import to_thread
from fastapi import Request
from pydantic import Field, StrictBool, ValidationError
from pydantic_core import from_json

from gridproof.engine.checking import REPLAYABLE_NUMBERS, as_answer, check_answer, replayable
from gridproof.errors import InvalidInput, LimitExceeded, MalformedAnswer
from gridproof.puzzle import Answer, Impossible, Puzzle
from gridproof.reading.text import decode
from gridproof.space import Params
from gridproof.verdict import Verdict
from services.api.context import AppContext, PathPuzzle
from services.api.errors import explain
from services.api.inputs import Input
from services.api.route import Policy, new_router

router = new_router("judging")


class CheckRequest(Input):
    params: dict[str, Any] = Field(examples=[{"R": 1, "C": 3}])
    answer: Any = Field(examples=[[0, 1, 2]])
    """A list of integers or of pairs, or text in any common notation. If the puzzle's answers are
    text: that text, or null to claim that none exists."""
    counted: StrictBool = False
    """The text begins with how many numbers follow."""


@dataclass(frozen=True)
class CheckReply(Verdict):
    """A verdict, and the answer as it was read, unless that is unreadable or far too long."""

    answer: list[int] | str | None = None


_CONTENT = {"application/json": {"schema": CheckRequest.model_json_schema()}}
_BODY = {"required": True, "content": _CONTENT}


@router.post("/puzzles/{puzzle}/check", openapi_extra={"requestBody": _BODY})
@Policy("read", max_concurrent=8, body="answer")
async def check(context: AppContext, puzzle: PathPuzzle, request: Request) -> CheckReply:
    """Replay an answer. Right or wrong, the reply is 200 with a verdict."""
    data = await request.body()

    def judge() -> CheckReply:
        # The body is parsed here and not by FastAPI, so that waiting ones stay small.
        body = _parse(data, context.settings.max_cells)
        params = puzzle.space.check(body.params, context.settings.max_cells)
        try:
            answer = as_answer(puzzle, body.answer, body.counted)
        except MalformedAnswer as error:
            return CheckReply.reject(error.code, str(error))
        verdict = check_answer(puzzle, params, answer)
        return CheckReply(**vars(verdict), answer=_echo(puzzle, params, answer))

    return await to_thread.run_sync(judge, limiter=context.checkers[puzzle.id])


def _echo(puzzle: Puzzle, params: Params, answer: Answer | Impossible) -> Answer | None:
    if isinstance(answer, Impossible):
        return None if puzzle.text else []
    cells = math.prod(puzzle.space.size(params) or [0])
    most = max(REPLAYABLE_NUMBERS, 2 * cells + 2)
    if isinstance(answer, str):
        return answer if len(answer) <= most else None
    return replayable(answer, most=most)


def _parse(data: bytes, max_cells: int) -> CheckRequest:
    """16 MB of `[],` would become 400 MB of lists, so the punctuation is counted first."""
    limit = 4 * max(max_cells, 2**20)  # A move that is written as `[r, c],` has four marks.
    if sum(map(data.count, b'[]{},:"')) > limit:
        raise LimitExceeded(
            f"The body has too many values: it is past the limit of {limit:,} brackets, commas "
            "and quotes (GRIDPROOF_MAX_CELLS)."
        )
    try:
        return CheckRequest.model_validate(from_json(decode(data, errors="strict")))
    except ValidationError as error:
        first = error.errors()[0]
        raise explain(first | {"loc": ("body", *first["loc"])}) from None
    except ValueError as error:
        raise InvalidInput(f"The body is not valid JSON: {error}.") from None
