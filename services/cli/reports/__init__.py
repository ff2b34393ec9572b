"""Reports as text. Importing a kind's module registers how its reports are rendered."""

from services.cli.reports import grade, judge, sweep
from services.cli.reports.rendering import render

__all__ = ["grade", "judge", "render", "sweep"]
