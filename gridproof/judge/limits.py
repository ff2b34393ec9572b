"""What one case may use, and the fault of using more."""

from dataclasses import dataclass

MEGABYTE = 2**20


class Fault(Exception):
    """A solution gave no answer. `code` is the verdict's; `output` is what it printed last."""

    def __init__(self, code: str, message: str, output: str = "") -> None:
        super().__init__(message)
        self.code, self.message, self.output = code, message, output


@dataclass(frozen=True)
class Limits:
    seconds: float
    """CPU time, so that a busy machine condemns nobody."""
    megabytes: int
    """Resident memory of any one process."""

    @property
    def wall_seconds(self) -> float:
        """For a solution that waits instead of computing."""
        return 2 * self.seconds + 2

    @staticmethod
    def output_bytes(cells: int) -> int:
        return 16 * MEGABYTE + 64 * cells


#: Topcoder's.
DEFAULT_LIMITS = Limits(seconds=2, megabytes=256)
