"""What FastAPI cannot infer for the OpenAPI document: errors, roles and whole examples."""

from typing import Any

from fastapi import FastAPI

from services.api.problems import MEDIA_TYPE, Problem
from services.api.rules import ADMIN, RULES

# The examples all concern one grid of the first puzzle, so that each finds what another stored.
_GRID = {"R": 1, "C": 3}


class DocumentedAPI(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            _complete(super().openapi())
        return super().openapi()


def _complete(document: dict[str, Any]) -> None:
    schemas = document["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    schemas["Problem"] = Problem.model_json_schema(mode="serialization")
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}

    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            operation["responses"].pop("422", None)
            operation["responses"] |= {
                "4XX": {"description": "The request is refused.", "content": content},
                "5XX": {"description": "Something is down or full.", "content": content},
            }
            if role := RULES.get(f"{method.upper()} {path}", ADMIN).role:
                operation["security"] = [{"token": []}, {}]  # needed only if the server has one
                described = operation.get("description", "")
                operation["description"] = f"{described}\n\nRole: `{role}`.".strip()
            _add_examples(operation, schemas)


def _add_examples(operation: dict[str, Any], schemas: dict[str, Any]) -> None:
    """Give "Try it out" values that work. Left to itself, it fills every field with a dummy."""
    for parameter in operation.get("parameters", ()):
        if examples := parameter["schema"].get("examples"):
            parameter["example"] = examples[0]
        elif parameter.get("required") and parameter["name"] in _GRID:
            parameter["example"] = _GRID[parameter["name"]]
    if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
        fields = schemas[body["schema"]["$ref"].rpartition("/")[2]]["properties"]
        examples = {name: field.get("examples", [None])[0] for name, field in fields.items()}
        body["example"] = {name: value for name, value in examples.items() if value is not None}
