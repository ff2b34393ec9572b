"""Solve and check puzzles, here or through a gridproof server."""

from importlib import import_module
from typing import TYPE_CHECKING

from gridproof.errors import ApiError, GridproofError
from gridproof.local import check, solve
from gridproof.puzzle import Impossible, Layout, Puzzle
from gridproof.verdict import Verdict

__version__ = "2.0.0.dev0"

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

# These need httpx and pydantic, which would triple the start-up time of a checker.
_DEFERRED = {
    "Client": "client.client",
    "GradeReport": "findings.grade_report",
    "Job": "schemas.resources",
    "JudgeJobReport": "findings.judge_report",
    "Report": "findings.sweep_report",
    "Result": "schemas.resources",
}

if TYPE_CHECKING:
    from gridproof.client.client import Client
    from gridproof.findings.grade_report import GradeReport
    from gridproof.findings.judge_report import JudgeJobReport
    from gridproof.findings.sweep_report import Report
    from gridproof.schemas.resources import Job, Result
else:

    def __getattr__(name: str) -> object:
        if name not in _DEFERRED:
            raise AttributeError(f"module 'gridproof' has no attribute {name!r}")
        return getattr(import_module(f"gridproof.{_DEFERRED[name]}"), name)
