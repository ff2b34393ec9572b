"""What the reports of all kinds share."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # Building validators on first use keeps short commands quick.
    model_config = ConfigDict(
        defer_build=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


class Failure(Model):
    """A rejected answer: its instance, and the fields of its verdict."""

    params: dict[str, int] | None
    """Null for a graded row whose parameters cannot be read."""
    valid: bool = False
    code: str
    step: int | None = None
    message: str
    answer: list[int] | str | None = None
    """The rejected answer, if it is readable and small enough to replay."""


class Timings(Model):
    queued_seconds: float
    running_seconds: float
    worker_seconds: float
    """Summed over all workers."""
