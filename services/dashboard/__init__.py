"""The dashboard at `/` and the API's documentation at `/docs`, both usable offline.

These routes serve files and need no token. All data comes from the public API. In `static/`:

- `main.js`: the table of pages.
- `pages/`: one file for each URL.
- `parts/`: what pages are put together from.
- `board/`: drawing and replaying grids. `generic-view.js` describes a puzzle's `view.js`.
- `core/`: elements, requests, polling, routing and wording.
"""

from importlib.resources import files
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from gridproof import registry

_STATIC = Path(__file__).with_name("static")
_PAGES = (
    "/",
    "/jobs",
    "/jobs/{id}",
    "/jobs/{id}/report",
    "/jobs/{id}/failures/{number}",
    "/answers",
    "/check",
    "/grade",
)
# Otherwise a browser would mix the modules of two releases after an upgrade.
_REVALIDATE = {"cache-control": "no-cache"}

_router = APIRouter(include_in_schema=False)


def install(app: FastAPI) -> None:
    for path in _PAGES:
        app.add_api_route(path, get_page, include_in_schema=False)
    app.include_router(_router)
    app.mount("/static", _Files(directory=_STATIC))
    app.mount("/swagger", _Files(packages=[("fastapi_swagger", "resources")]))


async def get_page() -> Response:
    """Every page is the same document, whose script reads the URL."""
    return FileResponse(_STATIC / "index.html", headers=_REVALIDATE)


@_router.get("/docs")
async def get_docs() -> Response:
    return FileResponse(_STATIC / "docs.html", headers=_REVALIDATE)


@_router.get("/dashboard/access")
async def get_access(request: Request) -> dict[str, bool]:
    """Lets the page ask for a token without first being refused."""
    settings = request.app.state.context.settings
    return {"needs_token": bool(settings.token or settings.read_token)}


@_router.get("/dashboard/views/{puzzle_id}.js")
async def get_view(puzzle_id: str) -> Response:
    """A built-in puzzle's own drawing code, and the generic one for any other."""
    puzzle = registry.BUILTIN.get(puzzle_id)
    view = files(puzzle.package) / "view.js" if puzzle else _STATIC / "board" / "generic-view.js"
    return FileResponse(str(view), headers=_REVALIDATE)


class _Files(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(_REVALIDATE)
        return response
