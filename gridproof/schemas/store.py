"""What is stored of each puzzle, as the server sends it and the client returns it."""

from gridproof.findings.findings import Outcome
from gridproof.findings.reports import Model
from gridproof.schemas.resources import Job


class StoredPuzzle(Model):
    """Numbers of instances. Only solved, impossible and asserted ones are served."""

    puzzle: str
    status: Outcome | None
    """`failed` while any result is known to be damaged or wrong, and else the last audit's."""
    solved: int
    impossible: int
    asserted: int
    """Claimed impossible without a proof, by a puzzle that asks to be trusted."""
    failed: int
    unproven: int
    stale: int
    """From another solver, and still served, or awaiting a replay by this validator."""
    damaged: int
    """Of the failed: in blocks that are known to be damaged."""
    has_damage: bool
    """It may be true where `damaged` is 0, since a block with a damaged key names no instance."""
    last_audit: Job | None

    @property
    def is_empty(self) -> bool:
        served = self.solved + self.impossible + self.asserted
        return not (served or self.failed or self.unproven or self.stale or self.has_damage)


class Store(Model):
    items: list[StoredPuzzle]
