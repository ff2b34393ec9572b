"""Assemble the FastAPI app."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from fastapi import FastAPI

from gridproof import __version__
from services import dashboard
from services.api import background, problems
from services.api.context import Context
from services.api.openapi import DocumentedAPI
from services.api.routes import (
    answers,
    checks,
    events,
    export,
    gradings,
    jobs,
    judgings,
    monitoring,
    puzzles,
    results,
    store,
    tokens,
    webhooks,
)


def create_app(context: Context) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with context.scheduler.running(), background.running(context):
            yield

    public_path = urlsplit(context.settings.public_url or "").path
    app = DocumentedAPI(
        title="gridproof",
        version=__version__,
        summary="Verified answers to grid puzzles.",
        lifespan=lifespan,
        docs_url=None,  # FastAPI's page loads from a CDN; the dashboard serves one that does not
        redoc_url=None,
        redirect_slashes=False,  # the guard does it, without guessing the scheme and the host
        servers=[{"url": public_path}] if public_path else None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context = context
    # Routes are tried in order, so the busiest come first.
    for group in (
        answers,
        jobs,
        events,
        puzzles,
        store,
        checks,
        gradings,
        judgings,
        export,
        tokens,
        results,
        webhooks,
        monitoring,
    ):
        app.include_router(group.router)
    dashboard.install(app)
    problems.install(app)
    return app
