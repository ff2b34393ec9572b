"""What is stored of each puzzle, as the server sends it and the client returns it."""

from gridproof.findings.findings import Outcome
from gridproof.findings.reports import Model
from gridproof.schemas.resources import Job


class StoredPuzzle(Model):
    """Numbers of instances. Only solved, impossible and asserted ones are served."""

    puzzle: str
    status: Outcome | None
    """`failed` while any result is known to be damaged or wrong. Otherwise null until all that is
    stored has been audited, and then `incomplete` while any is unproven or awaits a replay."""
    basis: str
    """What the status rests on, in words."""
    solved: int
    impossible: int
    asserted: int
    """Claimed impossible without a proof, by a puzzle that asks to be trusted."""
    failed: int
    """Wrong or damaged."""
    unproven: int
    stale: int
    """From another solver, and still served, or awaiting a replay by this validator."""
    damaged: int
    """Of the failed: in blocks that are known to be damaged."""
    has_damage: bool
    """It may be true where `damaged` is 0, since a block with a damaged key names no instance."""
    last_audit: Job | None = None
    """It may have covered only a range, so its verdict is not the status."""

    @property
    def is_empty(self) -> bool:
        served = self.solved + self.impossible + self.asserted
        return not (served or self.failed or self.unproven or self.stale or self.has_damage)


class Store(Model):
    items: list[StoredPuzzle]
