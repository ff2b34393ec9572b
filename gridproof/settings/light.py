"""Read a setting without loading pydantic, which takes longer than checking an answer does."""

import os
from importlib import import_module
from typing import TypeVar

Value = TypeVar("Value")


def setting(name: str, default: Value) -> Value:
    """Only a variable that is set has to be validated. `default` is that of `Settings`."""
    if not os.environ.get(f"GRIDPROOF_{name.upper()}"):
        return default
    value: Value = getattr(import_module("gridproof.settings.model").Settings.load(), name)
    return value
