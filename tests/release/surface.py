"""The public surface as data. `python -m tests.release.surface` records today's, for a release."""

import contextlib
import dataclasses
import inspect
import json
import tempfile
import typing
from pathlib import Path

import typer
from pydantic import BaseModel

import gridproof
import gridproof.topcoder
from db.connection.database import Database
from gridproof.settings import Settings
from services.api.app import create_app
from services.api.context import Context
from services.cli.app import app

HERE = Path(__file__).parent
#: Each release's folder. The first one's files lie in this folder itself.
RELEASES = {"1.0.0": HERE} | {path.name: path for path in HERE.glob("surfaces/*")}


def openapi():
    with tempfile.TemporaryDirectory() as home, Database(Settings(home=home)) as database:
        return create_app(Context(Settings(home=home), database)).openapi()


def command_line():
    def describe(command):
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        options = [p for p in command.params if p.param_type_name == "option"]
        return {
            "arguments": {str(n): _parameter(argument) for n, argument in enumerate(arguments)},
            "options": {flag: _parameter(option) for option in options for flag in option.opts},
            "required": [option.opts[0] for option in options if option.required]
            + [str(n) for n, argument in enumerate(arguments) if argument.required],
            "commands": {name: describe(c) for name, c in getattr(command, "commands", {}).items()},
        }

    settings = [f"GRIDPROOF_{name.upper()}" for name in Settings.model_fields]
    return describe(typer.main.get_command(app)) | {"environment": settings}


def python():
    return {
        f"{module.__name__}.{name}": _python_object(getattr(module, name))
        for module in (gridproof, gridproof.topcoder)
        for name in module.__all__
    }


def _parameter(parameter):
    annotation = parameter.type_descriptor.annotation
    takes = list(typing.get_args(annotation)) or [annotation]
    names = [getattr(choice, "__name__", choice) for choice in takes]
    return {"takes": names, "default": parameter.default}


def _python_object(value):
    if not inspect.isclass(value):
        return _signature(value)
    own = {name: getattr(value, name, None) for name in vars(value) if not name.startswith("_")}
    if issubclass(value, BaseModel):
        return {
            "attributes": [*value.model_fields, *(n for n in own if not n.startswith("model_"))]
        }
    fields = [f.name for f in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
    described = {
        "bases": [base.__name__ for base in value.__mro__[1:]],
        "attributes": sorted({*own, *fields}),
        "methods": {name: _signature(member) for name, member in own.items() if callable(member)},
    }
    with contextlib.suppress(ValueError):  # a plain exception has no signature
        described["constructor"] = _signature(value)
    return described


def _signature(function):
    parameters, required = {}, []
    for n, p in enumerate(inspect.signature(function).parameters.values()):
        parameters[p.name] = {"kind": p.kind.name}
        if p.kind is p.POSITIONAL_OR_KEYWORD:
            parameters[p.name]["position"] = n
        if p.default is not p.empty:
            parameters[p.name]["default"] = repr(p.default)
        elif p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL):
            required.append(p.name)
    return {"arguments": parameters, "required": required}


SURFACES = {"openapi": openapi, "cli": command_line, "python": python}

if __name__ == "__main__":
    folder = HERE / "surfaces" / gridproof.__version__
    folder.mkdir(parents=True)  # a release is recorded only once
    for name, surface in SURFACES.items():
        (folder / f"{name}.json").write_text(json.dumps(surface(), indent=1, sort_keys=True) + "\n")
