"""The whole service, as one ASGI app."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pkgutil import iter_modules
from typing import Any
from urllib.parse import unquote, urlsplit

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Mount

from db.connection.database import Database
from gridproof import __version__
from gridproof.settings.model import Settings
from services import dashboard
from services.api import errors, routes
from services.api.context import Context
from services.api.middleware import RequestMiddleware

# The headers that a page on another site may read, besides the few that browsers always show.
_EXPOSED = "Content-Disposition ETag Location Retry-After X-Columns X-Request-Id X-Total-Count"


def create_app(settings: Settings, database: Database) -> FastAPI:
    public_path = urlsplit(settings.public_url or "").path
    app = _DocumentedAPI(
        title="gridproof",
        version=__version__,
        summary="Verified answers to constructive puzzles.",
        lifespan=_lifespan,
        docs_url=None,  # FastAPI's page loads from a CDN. The dashboard serves one that does not.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # We have our own.
        servers=[{"url": public_path}] if public_path else None,
    )
    app.state.context = Context(settings, database)
    # Routes are tried in order. By the modules' names, the busiest come first: the answers.
    for module in iter_modules(routes.__path__, f"{routes.__name__}."):
        router = import_module(module.name).router
        app.routes.extend(router.routes)  # `include_router` would match each request thrice.
    dashboard.install(app)
    if public_path:  # The pages link to this path, also when they are opened without the proxy.
        app.routes.append(Mount(unquote(public_path), routes=list(app.routes)))

    errors.install(app)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=("GET", "HEAD", "POST", "DELETE"),
            allow_headers=("*",),
            expose_headers=_EXPOSED.split(),
        )
    app.add_middleware(RequestMiddleware, context=app.state.context)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    """What an API process does beside answering requests."""
    context: Context = app.state.context
    with context.scheduler.running():
        yield


class _DocumentedAPI(FastAPI):
    """Adds to the OpenAPI document what FastAPI cannot infer: our errors, and whole examples."""

    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            document = super().openapi()
            components = document["components"]
            components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
            schemas = components["schemas"]
            del schemas["HTTPValidationError"], schemas["ValidationError"]
            schemas["Problem"] = errors.Problem.model_json_schema(mode="serialization")
            for operations in document["paths"].values():
                for operation in operations.values():
                    _add_errors(operation["responses"])
                    _add_examples(operation, schemas)
        return super().openapi()


def _add_errors(responses: dict[str, Any]) -> None:
    content = {errors.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    responses.pop("422", None)
    responses["4XX"] = {"description": "The request is refused.", "content": content}
    responses["5XX"] = {"description": "Something is down or full.", "content": content}


def _add_examples(operation: dict[str, Any], schemas: dict[str, Any]) -> None:
    """Give "Try it out" values that work. Left to itself, it fills every field with a dummy."""
    for parameter in operation.get("parameters", ()):
        if examples := parameter["schema"].get("examples"):
            parameter["example"] = examples[0]
    if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
        schema = body["schema"]
        schema = schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
        firsts = {name: f.get("examples", [None])[0] for name, f in schema["properties"].items()}
        body["example"] = {name: value for name, value in firsts.items() if value is not None}
