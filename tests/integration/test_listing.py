"""An export, read in small pieces with pauses, against one lookup for each instance."""

from contextlib import closing, suppress

import numpy as np
import pytest

from db.results import lookup
from gridproof.domain import Domain
from gridproof.errors import NotComputed
from services.export.rows import DETAILS, Export
from tests.support import plugins, releases
from tests.support.store import Store


def looked_up(database, domain, names):
    for run in domain.runs():
        for params in domain.puzzle.space.instances(run):
            with suppress(NotComputed):
                result = lookup.look_up(database, domain.puzzle, params)
                answer = {"answer": result["answer"].tolist()}
                row = params | result | result["verification"] | answer
                yield {name: row[name] for name in names}


def read_with_pauses(export):
    while True:
        with closing(export.rows(3, 10**6)) as pieces:
            if (rows := next(pieces, None)) is None:
                return
        rows["answer"] = [answer.tolist() for answer in rows["answer"]]
        for values in zip(*rows.values(), strict=True):
            yield dict(zip(rows, values, strict=True))


@pytest.mark.parametrize(
    ("name", "where", "count"),
    [
        ("lamps", {"N": (2, 6)}, 54),
        ("lilypads", {"R": (2, 4), "C": (2, 6)}, 9 * 14 - 4),
        ("lilypads", {"R": (2, 4), "C": (2, 6), "c0": (1, 2)}, 9 * 7 - 4),
    ],
)
def test_rows_are_what_lookups_give(database, settings, monkeypatch, name, where, count):
    monkeypatch.setattr("db.results.blocks._ROWS_PER_QUERY", 4)
    if name == "lamps":
        puzzle = plugins.lamps(monkeypatch)
        # This makes several blocks to a size.
        monkeypatch.setattr("workers.kinds.sweep.pipeline._FIRST_INSTANCES", 3)
    else:
        releases.install(monkeypatch)
        puzzle = releases.release(releases.WRONG)
        monkeypatch.setattr("gridproof.registry.get", lambda _: puzzle)
    store = Store(database, settings)
    store.run_all(store.submitter.submit("solve", puzzle, {"R": (1, 5), "C": (1, 5)}))
    domain, names = (
        Domain.select(puzzle, where),
        [*puzzle.space.names, "solvable", "answer", *DETAILS],
    )
    everything = list(looked_up(database, domain, names))
    assert len(everything) == count

    for solvable in (None, True, False):
        expected = [row for row in everything if solvable in (None, row["solvable"])]
        export = Export(database, domain, solvable=solvable, partial=True, columns=names)
        assert (export.total, list(read_with_pauses(export))) == (len(expected), expected)
    for ranks in ([0], [1, 2, 3, 4, 5, 30, 31, 50], [7, count - 1]):
        export = Export(database, domain, partial=True, columns=names, sample=len(ranks))
        export.reader.sample = np.array(ranks)
        assert list(read_with_pauses(export)) == [everything[rank] for rank in ranks]
