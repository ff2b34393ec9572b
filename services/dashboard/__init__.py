"""The dashboard at `/` and the API's documentation at `/docs`, both usable offline.

These routes serve files and need no token. All data comes from the public API. In `static/`:

- `main.js`: the table of pages.
- `pages/`: what each URL shows.
- `reports/`: how each kind of job is reported. `kinds.js` lists them.
- `parts/`: what pages are put together from.
- `board/`: drawing and replaying grids. `generic-view.js` describes a puzzle's `view.js`.
- `core/`: elements, requests, refreshing, routing, the puzzles, numbers and messages.
"""

import html
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from gridproof import registry

_STATIC = Path(__file__).with_name("static")
_PAGES = ("/", "/jobs", "/answers", "/check", "/grade", "/judge", "/admin", "/sign-in")
_JOB_PAGES = ("/jobs/{id}", "/jobs/{id}/{page:path}")
# Otherwise a browser would mix the modules of two releases after an upgrade.
_REVALIDATE = {"cache-control": "no-cache"}


def install(app: FastAPI) -> None:
    async def not_found(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and _wants_a_page(request := Request(scope)):
            return await _document("index.html", request, status=404)(scope, receive, send)
        return await app.router.not_found(scope, receive, send)

    for path in _PAGES + _JOB_PAGES:
        app.add_api_route(path, get_page, include_in_schema=False)
    app.add_api_route("/docs", get_docs, include_in_schema=False)
    app.add_api_route("/dashboard/views/{puzzle_id}.js", get_view, include_in_schema=False)
    app.mount("/static", _Files(directory=_STATIC))
    app.mount("/swagger", _Files(packages=[("fastapi_swagger", "resources")]))
    app.router.default = not_found


def get_page(request: Request) -> Response:
    """Every page is the same document, whose script reads the URL."""
    return _document("index.html", request)


def get_docs(request: Request) -> Response:
    return _document("docs.html", request)


async def get_view(puzzle_id: str) -> Response:
    """A built-in puzzle's own drawing code, and the generic one for any other."""
    puzzle = registry.BUILTIN.get(puzzle_id)
    view = files(puzzle.package) / "view.js" if puzzle else _STATIC / "board" / "generic-view.js"
    return FileResponse(str(view), headers=_REVALIDATE)


def _document(name: str, request: Request, status: int = 200) -> Response:
    """Fill in `$root`, the path under which a proxy shows this server to browsers."""
    root = urlsplit(request.app.state.context.settings.public_url or "").path.rstrip("/")
    text = Template((_STATIC / name).read_text("utf-8")).substitute(root=html.escape(root))
    return HTMLResponse(text, status, _REVALIDATE)


def _wants_a_page(request: Request) -> bool:
    """A person in a browser gets a page for an unknown address, and a program gets JSON."""
    from_browser = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    return from_browser and not request.scope["path"].startswith("/v1/")


class _Files(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(_REVALIDATE)
        return response
