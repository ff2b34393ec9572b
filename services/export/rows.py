"""Which rows and columns an export has, and their values."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from db.connection.database import Database
from db.results import lookup
from db.results.listing import Census, Excerpt, Reader
from gridproof.domain import Domain
from gridproof.engine.batch import Batch, Indices, Numbers
from gridproof.errors import GridproofError, InvalidInput, excerpt

ANSWER = "answer"
MAX_SEED = 2**63 - 1
_RECOUNTS = 5

ColumnType: TypeAlias = Literal["integer", "text", "boolean", "list", "json", "time"]
Columns: TypeAlias = dict[str, ColumnType]
#: Some rows, as a list of values for each column. An answer that is a list is a NumPy array.
Rows: TypeAlias = dict[str, list[Any]]

#: The columns that are left out by default. They mean what the fields of `gridproof.Result` do.
DETAILS: Columns = {
    "solutions": "integer",
    "certificate": "json",
    "explanation": "text",
    "method": "text",
    "solver_version": "integer",
    "validator_version": "integer",
    "job": "text",
    "verified_at": "time",
}


class Incomplete(GridproofError):
    code = "incomplete"


class Export:
    """It refuses a request that cannot be met in full before it gives any row."""

    def __init__(
        self,
        database: Database,
        domain: Domain,
        *,
        solvable: bool | None = None,
        partial: bool = False,
        columns: Sequence[str] | None = None,
        answer: bool = True,
        sample: int | None = None,
        seed: int | None = None,
    ) -> None:
        self._puzzle = puzzle = domain.puzzle
        known: Columns = dict.fromkeys(puzzle.space.names, "integer")
        known |= {"solvable": "boolean", ANSWER: "text" if puzzle.text else "list"}
        usual = [name for name in known if answer or name != ANSWER]
        known |= {name: kind for name, kind in DETAILS.items() if name not in known}
        names = usual if columns is None else _checked(columns, known, answer)
        if sample is None and seed is not None:
            raise InvalidInput("A seed is for a sample. Give the size of that too.", field="seed")

        # The number of rows is promised first, so any damage has to be found before that.
        for _ in range(_RECOUNTS):
            self.reader = Reader(database, domain, solvable)
            census = self.reader.census()
            _require_enough(domain, census, partial)
            self.total, self.done = min(census.matching, sample or census.matching), 0
            if self.total < census.matching:
                ranks = random.Random(seed or 0).sample(range(census.matching), self.total)
                self.reader.sample = np.sort(ranks)
            if not self.reader.finds_damage():
                break
        # Readers of JSON would round such a number or refuse it, and Parquet has no type for it.
        self._as_text = self.reader.past_64_bits()
        self.columns: Columns = {n: "text" if n in self._as_text else known[n] for n in names}

    def rows(self, max_rows: int, max_numbers: int) -> Iterator[Rows]:
        """The caller may stop after any of them, and call this again later."""
        for piece in self.reader.read(max_rows, max_numbers):
            self.done += len(piece.places)
            yield self._values(piece)
        if self.done < self.total:
            ended = f"The export ended after {self.done:,} of {self.total:,} rows"
            raise Incomplete(f"{ended}, as the store changed.")

    def _values(self, piece: Excerpt) -> Rows:
        block, contents, places = piece.block, piece.contents, piece.places.tolist()
        batch, values = contents.batch, dict[str, Any](piece.params)
        for name in self._as_text:
            values[name] = list(map(str, values[name]))
        values["solvable"] = [place not in batch.claims for place in places]
        if self.columns.get(ANSWER) == "text":
            values[ANSWER] = [lookup.text_at(contents, place) for place in places]
        elif ANSWER in self.columns:
            values[ANSWER] = answers_at(batch, piece.places)
        if missing := self.columns.keys() - values.keys():
            details = (lookup.details_at(block, contents, place, self._puzzle) for place in places)
            records = [detail | detail["verification"] for detail in details]
            values |= {name: [record[name] for record in records] for name in missing}
        return {name: values[name] for name in self.columns}


def answers_at(batch: Batch, places: Indices) -> list[Numbers]:
    """Answers of one length are put together all at once, which is several times as fast."""
    lengths = batch.lengths
    if not 0 < lengths.min() == lengths.max():
        return list(map(batch.answer, places.tolist()))
    strands = batch.numbers.reshape(len(lengths), -1)
    moves = np.stack([strands[picks[places]] for picks in batch.picks], axis=-1)
    return list(moves.reshape(len(places), -1))


def _checked(columns: Sequence[str], known: Columns, answer: bool) -> list[str]:
    names = [name.strip() for name in columns]
    for n, name in enumerate(names):
        if name not in known:
            message = f"There is no column {excerpt(name)}. Choose from {', '.join(known)}."
            raise InvalidInput(message, field="columns")
        if name in names[:n]:
            raise InvalidInput(f"The column {name} is named twice.", field="columns")
    if ANSWER in names and not answer:
        raise InvalidInput("The answer is both chosen and left out.", field="columns")
    return names


def _require_enough(domain: Domain, census: Census, partial: bool) -> None:
    if not census.served:
        raise Incomplete("Nothing in this range is verified yet. Precompute it first.")
    if partial:
        return
    # A count can stop once it has passed what is stored, and so costs no more than the export.
    if (extent := replace(domain, threshold=census.served).extent) is None:
        raise Incomplete(
            f"This range has more instances than the {census.served:,} that are stored. "
            "To export those, ask for a partial export (--partial)."
        )
    if census.served < extent.instances:
        raise Incomplete(
            f"Only {census.served:,} of the {extent.instances:,} instances in this range are "
            "verified. Precompute the rest, or ask for a partial export (--partial)."
        )
