"""What one run of a program may use, and the verdict on using more."""

from dataclasses import dataclass, replace

from gridproof.verdict import Verdict

MEGABYTE = 2**20


@dataclass(frozen=True)
class Limits:
    seconds: float
    """CPU time, so that a busy machine does not change a verdict."""
    megabytes: int
    """Peak resident memory."""
    stack_megabytes: int | None = None
    """Unless this is given, the stack may take all of the memory."""
    output_bytes: int = 16 * MEGABYTE
    """For stdout and for stderr, each."""
    output_bytes_per_step: int = 0
    """Extra output for each move that the answers may have."""
    runtime_seconds: float = 0
    runtime_megabytes: int = 0
    runtime_threads: int = 0
    """These three are what a language's runtime gets for itself."""

    def for_answers(self, steps: int) -> "Limits":
        return replace(self, output_bytes=self.output_bytes + self.output_bytes_per_step * steps)

    @property
    def idle_seconds(self) -> float:
        """How long a program may wait instead of computing."""
        return 2 * self.seconds + 2

    def exceeded(self, seconds: float, peak_bytes: int, output_bytes: int) -> Verdict | None:
        if output_bytes > self.output_bytes:
            allowed = self.output_bytes // MEGABYTE
            return Verdict.reject("output_limit", f"It printed more than {allowed:,} MB.")
        if peak_bytes > (self.megabytes + self.runtime_megabytes) * MEGABYTE:
            message = f"It used more than {self.megabytes:,} MB of memory."
            return Verdict.reject("memory_limit", message)
        if seconds > self.seconds + self.runtime_seconds:
            message = f"It used more than {self.seconds:g} s of CPU time."
            return Verdict.reject("time_limit", message)
        return None


#: These are Topcoder's limits.
DEFAULT_LIMITS = Limits(seconds=2, megabytes=256)
COMPILER_LIMITS = Limits(
    seconds=60, megabytes=2048, stack_megabytes=64, output_bytes=256 * MEGABYTE
)
