"""Where an export's rows come from: a server if there is one, and otherwise the store itself."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import httpx

from db.migrate import open_database
from db.results.rows import Rows
from gridproof import registry
from gridproof.client import bulk
from gridproof.client.queries import puzzle_path
from gridproof.client.transport import Transport
from gridproof.settings import Settings
from gridproof.space import Bounds, Domain
from services.cli.connection import server_url
from services.export import packed
from services.export.selection import select

_PIECE_NUMBERS = 2**21


def rows_of(
    name: str,
    bounds: Bounds,
    selection: Mapping[str, Any],
    on_progress: Callable[[int, int], object],
) -> Generator[Rows, None, None]:
    """There is at least one piece. If any rows are missing at the end, this raises."""
    settings, done = Settings.load(), 0
    url = server_url(settings)
    with (
        _from_server(url, settings, name, bulk.export_query(**bounds, **selection))
        if url
        else _from_store(settings, name, bounds, selection)
    ) as (pieces, total):
        for rows in pieces:
            yield rows
            on_progress(done := done + rows.count, total)
    bulk.require_all(done, total)


@contextmanager
def _from_store(
    settings: Settings,
    name: str,
    bounds: Bounds,
    selection: Mapping[str, Any],
) -> Iterator[tuple[Iterator[Rows], int]]:
    domain = Domain.checked(registry.get(name), **bounds, max_cells=settings.max_cells)
    with open_database(settings) as database:
        reader, total = select(database, domain, **selection)
        yield reader.read(max_numbers=_PIECE_NUMBERS), total


@contextmanager
def _from_server(
    url: str, settings: Settings, name: str, query: dict[str, Any]
) -> Iterator[tuple[Iterator[Rows], int]]:
    token = settings.token or settings.read_token
    path, accept = puzzle_path(name, "export"), {"Accept": f"{packed.MEDIA_TYPE}, */*"}
    with (
        closing(Transport(url, token.get_secret_value() if token else None)) as http,
        http.stream("GET", path, params=query, headers=accept) as response,
    ):
        yield _pieces(response), bulk.total_count(response)


def _pieces(response: httpx.Response) -> Iterator[Rows]:
    is_packed = response.headers.get("content-type") == packed.MEDIA_TYPE
    for text in bulk.whole_lines(response):
        lines = text.splitlines()
        yield from map(packed.from_packed, lines) if is_packed else [packed.from_json(lines)]
