"""How the server describes a puzzle."""

from typing import Literal

from gridproof.findings.reports import Model


class StandardDomain(Model):
    """What a job covers if it is given no range."""

    R: tuple[int, int] | None
    """Null unless the puzzle is a grid."""
    C: tuple[int, int] | None
    where: dict[str, tuple[int, int]]
    """The bounds of each parameter that depends on no other."""
    instances: int | None
    """Null if they cannot be counted at once. A job's `total` tells, unless it is `sampled`."""
    sampled: bool
    """Whether they are known to be so many that a solve job covers only a sample."""


class Limits(Model):
    max_cells: int
    max_instances: int
    max_steps: int
    max_body_bytes: int
    max_upload_bytes: int
    max_upload_rows: int
    max_batch: int
    max_open_jobs: int
    max_sizes: int
    max_store_bytes: int
    max_source_bytes: int


class SolutionClass(Model):
    """The Topcoder-style class that the judge calls. It takes programs too."""

    class_name: str
    method: str
    signatures: dict[str, str]
    """The method's declaration, in each language whose integers can hold the parameters."""


class PuzzleInfo(Model):
    id: str
    rules: str
    parameters: list[str]
    example: dict[str, int]
    """A small instance. It is empty if none was found at once."""
    text: bool
    """Whether an answer is text, and not a list of integers."""
    objective: Literal["min", "max"] | None
    trust_impossible: bool
    """Whether its claims that no answer exists are served without a proof, as `asserted`."""
    impossible_word: str | None
    """The answer that claims that none exists. Without one, an empty list does."""
    numbers_per_move: int
    """2 if a move is a row and a column, and otherwise 1."""
    picture: str
    """How an answer is drawn: as a tour, as values in the cells, or none."""
    domain: StandardDomain
    solution: SolutionClass
    limits: Limits
    solver_version: int
    validator_version: int


class Puzzles(Model):
    items: list[PuzzleInfo]
    unavailable: dict[str, str]
    """Plug-ins that cannot be used, and why."""
