"""Reports as text. Importing a kind's module registers its part of the layout."""

from services.cli.reports import grade, judge, sweep
from services.cli.reports.layout import render

__all__ = ["grade", "judge", "render", "sweep"]
