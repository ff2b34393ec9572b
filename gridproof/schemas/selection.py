"""How a job, a query, a command and the client all choose instances."""

import operator
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from gridproof.domain import MAX_SAMPLE, Domain
from gridproof.findings.reports import Model
from gridproof.puzzle import Puzzle
from gridproof.settings.model import Settings
from gridproof.space import Bounds
from gridproof.space.values import joined, write_range


def _as_bounds(given: object) -> object:
    bounds = tuple(given) if isinstance(given, list | tuple) else (given, given)
    if len(bounds) != 2 or any(isinstance(n, bool) or not hasattr(n, "__index__") for n in bounds):
        raise ValueError("must be a whole number, or an inclusive range such as [1, 50]")
    return tuple(map(operator.index, bounds))


#: Inclusive bounds. One number stands for both.
Range = Annotated[Bounds, BeforeValidator(_as_bounds, json_schema_input_type=int | Bounds)]


class Selection(Model):
    R: Range | None = None
    """For a grid, the rows. It is short for `where`."""
    C: Range | None = None
    """For a grid, the columns. It is short for `where`."""
    where: dict[str, Range] = Field(default_factory=dict)
    """Bounds by parameter. One that is left out has its standard range."""
    sample: int | None = Field(default=None, ge=1, le=MAX_SAMPLE)
    """Cover at most so many instances. A range too large to exhaust is sampled anyway."""
    seed: int | None = None
    """Another seed draws another sample."""
    all: bool = False
    """Never sample: try every instance, or refuse and name the limit."""

    @staticmethod
    def fields_of(domain: Domain) -> dict[str, Any]:
        """The fields that select exactly this domain, with a grid's standard sides written out.

        `where` does not repeat `R` and `C`, so a request equals the same one from an old store.
        """
        R, C = domain.puzzle.space.sides(domain.where)
        where = {n: ends for n, ends in domain.where.items() if not (R and n in ("R", "C"))}
        sample = {"sample": domain.sample_size, "seed": domain.seed or None, "all": domain.all}
        return {"R": R, "C": C, "where": where, **sample}

    @property
    def has_bounds(self) -> bool:
        return bool(self.R or self.C or self.where)

    def bounds(self, puzzle: Puzzle) -> dict[str, Bounds]:
        """Only the bounds that were given, by parameter. They are not checked yet."""
        return joined(puzzle.space.where_sides(self.R, self.C), self.where)

    def domain(self, puzzle: Puzzle, settings: Settings) -> Domain:
        return Domain.select(
            puzzle,
            self.bounds(puzzle),
            sample=self.sample,
            seed=self.seed,
            all=self.all,
            max_cells=settings.max_cells,
            max_instances=settings.max_instances,
            max_sizes=settings.max_sizes,
        )

    def as_query(self) -> dict[str, Any]:
        """As a query writes it. What was not chosen is left out."""
        query = {
            "R": self.R and write_range(self.R),
            "C": self.C and write_range(self.C),
            "where": [f"{name}={write_range(bounds)}" for name, bounds in self.where.items()],
            "sample": self.sample,
            "seed": self.seed,
            "all": self.all or None,
        }
        return {name: value for name, value in query.items() if value not in (None, [])}
