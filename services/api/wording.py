"""Say in words what pydantic found wrong with a request."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from gridproof.errors import InvalidInput, excerpt

_COMPLAINTS = {
    "missing": "is missing",
    "int_type": "must be a whole number",
    "int_parsing": "must be a whole number",
    "int_parsing_size": "has too many digits",
    "int_from_float": "must be a whole number",
    "bool_type": "must be true or false",
    "bool_parsing": "must be true or false",
    "string_type": "must be text",
    "string_unicode": "must be valid Unicode text",
    "list_type": "must be a list",
    "dict_type": "must be a JSON object",
    "model_attributes_type": "must be a JSON object",
    "datetime_from_date_parsing": "must be a date or a time such as 2030-01-31T12:00:00Z",
}
# Pydantic puts the alternatives of a union into a location, as in `literal['a','b']` or `[key]`.
_NOT_A_NAME = re.compile(r"[a-z-]*\[.*\]")


def explain(errors: Sequence[Mapping[str, Any]]) -> InvalidInput:
    # A misspelt name also leaves the right one missing. The misspelling is the cause.
    error = min(errors, key=lambda entry: entry["type"] != "unknown_field")
    context = error.get("ctx", {})
    if isinstance(own := context.get("error"), InvalidInput):
        return own
    if error["type"] == "json_invalid":
        cause = f"{context['error']} at character {error['loc'][-1]}"
        return InvalidInput(f"The body is not valid JSON: {cause}.")
    if error["type"] == "unknown_field":
        name, allowed = context["name"], context["allowed"]
        return InvalidInput(f"Unknown field {excerpt(name)}. Allowed: {allowed}.", field=name)
    source, *path = error["loc"]
    if not path:
        return InvalidInput("The body must be a JSON object, sent as application/json.")
    return InvalidInput(f"{_place(source, path)} {_complaint(error)}.", field=str(path[0])[:40])


def _place(source: str, path: Sequence[int | str]) -> str:
    """For example, `instances.0.R` becomes "'R' in item 1 of instances"."""
    place = str(path[0])[:40]
    for part in path[1:] if source == "body" else ():
        if isinstance(part, int):
            place = f"item {part + 1} of {place}"
        elif not _NOT_A_NAME.fullmatch(part):
            place = f"{excerpt(part)} in {place}"
    return re.sub("^item ", "Item ", place)


def _complaint(error: Mapping[str, Any]) -> str:
    message = re.sub(r"^\w+ should ", "must ", error["msg"]).replace(" after validation", "")
    known = _COMPLAINTS.get(error["type"])
    return known or (message if message.startswith("must ") else f"is not valid: {message}")
