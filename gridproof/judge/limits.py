"""What one case may use, and the fault of using more."""

import resource
from dataclasses import dataclass

MEGABYTE = 2**20


class Fault(Exception):
    """A solution gave no answer. `code` is the verdict's; `output` is what it printed last."""

    def __init__(self, code: str, message: str, output: str = "", seconds: float = 0) -> None:
        super().__init__(message)
        self.code, self.message, self.output, self.seconds = code, message, output, seconds


@dataclass(frozen=True)
class Limits:
    seconds: float
    """CPU time, so that a busy machine condemns nobody."""
    megabytes: int
    """Resident memory of any one process."""
    runtime_seconds: float = 0
    """What a language's runtime may take to start, which is not charged to the solution."""
    runtime_megabytes: int = 0

    @property
    def idle_seconds(self) -> float:
        """For a solution that waits instead of computing."""
        return 2 * self.seconds + 2

    @property
    def stack_bytes(self) -> int:
        """The stack may grow to the memory limit, as far as the system allows."""
        ceiling = resource.getrlimit(resource.RLIMIT_STACK)[1]
        wanted = min(self.megabytes * MEGABYTE, 2**40)
        return wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)

    @staticmethod
    def output_bytes(cells: int) -> int:
        return 16 * MEGABYTE + 64 * cells


#: Topcoder's.
DEFAULT_LIMITS = Limits(seconds=2, megabytes=256)
