"""Every error that gridproof raises on purpose.

Contest packages carry a copy of this file, so it keeps to what Python 3.8 can run.
"""

from __future__ import annotations


class GridproofError(Exception):
    """The root of gridproof's errors. `code` is stable; the message is for people."""

    code: str = "error"


class InvalidInput(GridproofError, ValueError):
    """The caller has to change the request. `field` names the part at fault, if one is."""

    code = "invalid_input"

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class UnknownPuzzle(InvalidInput):
    code = "unknown_puzzle"


class LimitExceeded(InvalidInput):
    code = "limit_exceeded"


class MalformedAnswer(InvalidInput):
    code = "malformed"


class PluginError(GridproofError):
    """A separately installed puzzle failed to load, raised, crashed or hung."""

    code = "plugin_error"


class PluginCrashed(PluginError):
    """Its process died, which may have been someone else's doing."""


class NotComputed(GridproofError):
    """There is no verified result to serve: it is missing, stale, damaged or was rejected."""

    code = "not_computed"


class VerificationFailed(GridproofError):
    """A solver's own result did not pass its puzzle's validator."""

    code = "verification_failed"


class Interrupted(GridproofError):
    """A shard cannot be finished just now, through no fault of its own, and is handed back."""

    code = "interrupted"


class ApiError(GridproofError):
    """A server refused a request, or could not be reached. `code` is the problem's."""

    def __init__(
        self, message: str, *, code: str, status: int | None = None, field: str | None = None
    ) -> None:
        super().__init__(message)
        self.code, self.status, self.field = code, status, field


def excerpt(value: object, width: int = 40) -> str:
    """Quote someone's input for a message: short, on one line, without control characters."""
    if isinstance(value, int) and abs(value) >= 10**width:
        return f"a number of more than {width} digits"  # repr() raises on very long integers
    if isinstance(value, str):
        return repr(value[:width]) + ("…" if len(value) > width else "")
    if value is None or isinstance(value, (int, float)):
        return repr(value)
    return f"a {type(value).__name__}"
