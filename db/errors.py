"""What can go wrong in the store."""

from gridproof.errors import GridproofError, Interrupted, InvalidInput, LimitExceeded


class StoreUnavailable(GridproofError):
    code = "database_unavailable"


class StoreRefused(StoreUnavailable):
    """Waiting will not help: the password or the name is wrong, or the file is unusable."""


class StoreTimeout(StoreUnavailable):
    """The database gave no answer in time, or another transaction held a lock for too long."""


class StoreFull(GridproofError):
    code = "disk_full"

    def __init__(self, message: str | None = None) -> None:
        advice = "Nothing stored is harmed: make room, then retry the job."
        super().__init__(message or f"The database's disk is full. {advice}")


class NewerStore(GridproofError):
    code = "newer_database"


class DamagedBlock(GridproofError):
    code = "damaged"


class LeaseLost(GridproofError):
    """The shard was cancelled or given to another attempt."""

    code = "lease_lost"


class Overtaken(Interrupted):
    """Another job has stored results where this attempt was about to."""

    code = "overtaken"


class JobNotFound(InvalidInput):
    code = "job_not_found"


class Conflict(InvalidInput):
    """The request does not fit the state that things are in."""

    code = "conflict"


class IdempotencyConflict(Conflict):
    code = "idempotency_conflict"


class TooManyJobs(LimitExceeded):
    code = "too_many_jobs"
