"""Find a request's route before FastAPI does, for the layers that stand in front of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from http import HTTPMethod
from typing import NamedTuple

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from services import dashboard
from services.api.rules import ADMIN, PUBLIC, READ, RULES, Rule

UNMATCHED = "unmatched"


@dataclass(frozen=True, eq=False)
class Endpoint:
    """One method of one route. There is one object for each, which serves as a key."""

    method: str
    route: str
    """The path as it is declared, such as /v1/jobs/{id}."""
    rule: Rule
    takes_json: bool = False


class Match(NamedTuple):
    endpoint: Endpoint
    allowed: tuple[str, ...] = ()
    """If the path exists but not with this method: the methods that it has."""


class Endpoints:
    def __init__(self, app: FastAPI) -> None:
        self._patterns = list(_declared(app))
        self.match = lru_cache(maxsize=256)(self._match)

    def __iter__(self) -> Iterator[Endpoint]:
        return (endpoint for _, endpoint in self._patterns)

    def exists(self, path: str) -> bool:
        return any(pattern.match(path) for pattern, _ in self._patterns)

    def _match(self, method: str, path: str) -> Match:
        """The first route that fits, by the same patterns and in the same order as the router."""
        found = [endpoint for pattern, endpoint in self._patterns if pattern.match(path)]
        for endpoint in found:
            if endpoint.method == method:
                return Match(endpoint)
        methods = {endpoint.method for endpoint in found}
        allowed = tuple(sorted(methods | {"HEAD"} if "GET" in methods else methods))
        rule = READ if path.startswith(("/v1/", "/metrics")) else PUBLIC
        label = method if method in HTTPMethod.__members__ else "OTHER"
        return Match(_unmatched(label, rule), allowed)


@lru_cache
def _unmatched(method: str, rule: Rule) -> Endpoint:
    return Endpoint(method, UNMATCHED, rule)


def _declared(app: FastAPI) -> Iterator[tuple[re.Pattern[str], Endpoint]]:
    for route in iter_route_contexts(app.routes):
        # The dashboard's routes serve only files. Its pages get their data from the API.
        is_page = getattr(route.endpoint, "__module__", None) == dashboard.__name__
        for method in (route.methods or {"GET"}) - {"HEAD"}:  # a folder of files names no method
            rule = RULES.get(f"{method} {route.path_format}", PUBLIC if is_page else ADMIN)
            takes_json = getattr(route, "body_field", None) is not None
            yield route.path_regex, Endpoint(method, str(route.path_format), rule, takes_json)
