"""Answer a usual lookup at once, if that takes no waiting.

A task, the layers and FastAPI's routing cost several times as much as a cached lookup. This asks
the same guard and the same cache, and leaves every refusal, miss and unusual request to them.
"""

import time

from starlette.types import Scope

from gridproof import registry
from gridproof.errors import GridproofError
from services.api import front
from services.api.context import Context
from services.api.endpoints import Endpoints
from services.api.guard import Guard
from services.api.routes.answers import Reply, reply_with, usual_params

_MAX_CELLS = 10_000  # a longer reply has to be handed over at the client's pace


class LookupShortcut:
    def __init__(self, context: Context, endpoints: Endpoints, guard: Guard) -> None:
        self._context, self._guard = context, guard
        paths = {f"/v1/puzzles/{name}/answer": puzzle for name, puzzle in registry.BUILTIN.items()}
        self._routes = {path: (paths[path], endpoints.match("GET", path)) for path in paths}
        self._max_cells = min(_MAX_CELLS, context.settings.max_cells)
        self._varies = [(b"vary", b"Origin")] if context.settings.cors_origins else []

    def reply(self, scope: Scope) -> Reply | None:
        """None if the request has to go the long way."""
        if scope["method"] != "GET" or scope["path"] not in self._routes:
            return None
        began, context = time.perf_counter(), self._context
        puzzle, scope["match"] = self._routes[scope["path"]]
        id_header = front.identify(scope)
        try:
            result = (
                b"origin" not in scope["header_values"]
                and self._guard.admits_at_once(scope)
                and (params := usual_params(puzzle, scope, self._max_cells))
                and context.cache.at_hand(puzzle, params)
            )
        except GridproofError:
            return None
        if not result:
            return None

        known = scope["header_values"].get(b"if-none-match", b"")
        status, headers, body = reply_with(result, known)
        seconds = time.perf_counter() - began
        context.lookups["hit"] += 1
        context.traffic.record(scope["match"].endpoint, status, seconds)
        if context.settings.access_log:
            front.log_access(scope, "GET", status, seconds)
        return status, [*headers, *self._varies, *front.SECURITY_HEADERS, id_header], body
