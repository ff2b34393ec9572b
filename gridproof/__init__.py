"""Solve and check puzzles, here or through a gridproof server."""

from importlib import import_module
from typing import TYPE_CHECKING

from gridproof.errors import ApiError, GridproofError
from gridproof.local import check, solve
from gridproof.puzzle import Impossible, Layout, Puzzle
from gridproof.verdict import Verdict

__version__ = "3.0.0"

__all__ = [
    "ApiError",
    "Client",
    "GradeReport",
    "GridproofError",
    "Impossible",
    "Job",
    "JudgeJobReport",
    "Layout",
    "Puzzle",
    "Report",
    "Result",
    "Verdict",
    "check",
    "solve",
]

# The other names need httpx and pydantic, which would triple the start-up time of a checker.
if TYPE_CHECKING:
    from gridproof.client.client import Client
    from gridproof.findings.grade import GradeReport
    from gridproof.findings.judge import JudgeJobReport
    from gridproof.findings.sweep import Report
    from gridproof.schemas.resources import Job, Result
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'gridproof' has no attribute {name!r}")
        module = "client.client" if name == "Client" else "schemas.resources"
        return getattr(import_module(f"gridproof.{module}"), name)
