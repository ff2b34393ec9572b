"""Answer a built-in puzzle's lookups without going through FastAPI.

Its routing and middleware cost as much as the whole lookup, and this route needs none of it.
"""

from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from gridproof import registry
from gridproof.errors import GridproofError
from services.api.problems import from_error
from services.api.routes.answers import get_answer, stored_answer


class LookupShortcut:
    def __init__(self, app: FastAPI) -> None:
        self._app, self._context = app, app.state.context
        self._puzzles_by_path = {
            str(app.url_path_for(get_answer.__name__, puzzle=puzzle.id)): puzzle
            for puzzle in registry.BUILTIN.values()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        puzzle = scope.get("method") == "GET" and self._puzzles_by_path.get(scope["path"])
        if not puzzle:
            return await self._app(scope, receive, send)
        try:
            response = await stored_answer(self._context, puzzle, scope)
        except GridproofError as error:
            response = from_error(error)
        return await response(scope, receive, send)
