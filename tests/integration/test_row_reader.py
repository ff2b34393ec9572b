from contextlib import closing

import numpy as np
import pytest

from db.results import lookup
from db.results.row_reader import RowReader
from db.results.rows import COLUMNS
from gridproof.errors import NotComputed
from gridproof.space import Domain
from tests.support import plugins, releases
from tests.support.store import Store


def looked_up(database, domain):
    """The same rows by the way that single lookups take."""
    for run in domain.runs():
        for params in run.cases(domain.puzzle):
            try:
                result = lookup.look_up(database, domain.puzzle, params)
            except NotComputed:
                continue
            row = params | result | result["verification"] | {"answer": result["answer"].tolist()}
            yield {name: row[name] for name in (*params, *COLUMNS)}


def read_with_pauses(reader):
    while True:
        with closing(reader.read(max_rows=3)) as pieces:
            if (rows := next(pieces, None)) is None:
                return
        answers = [rows.answers.answer(i).tolist() for i in range(rows.count)]
        for values in zip(*(rows.columns | {"answer": answers}).values(), strict=True):
            yield dict(zip(rows.columns, values, strict=True))


@pytest.mark.parametrize("name", ["lamps", "lilypads with a wrong answer"])
def test_rows_are_what_lookups_give(database, settings, monkeypatch, name):
    if name == "lamps":
        puzzle = plugins.lamps(monkeypatch)
        # This makes several blocks to a size.
        monkeypatch.setattr("db.results.block_format._SMALL_NUMBERS", 100)
    else:
        releases.install(monkeypatch)
        puzzle = releases.release(releases.WRONG)
        monkeypatch.setattr("gridproof.registry.get", lambda _: puzzle)
    store = Store(database, settings)
    store.run_all(store.submitter.submit("solve", puzzle, {"R": (1, 5), "C": (1, 5)}))
    domain = Domain.checked(puzzle, (2, 6) if name == "lamps" else (2, 4), (2, 6))
    names, everything = [*puzzle.parameters, *COLUMNS], list(looked_up(database, domain))
    assert len(everything) == (54 if name == "lamps" else 9 * 14 - 4)

    for solvable in (None, True, False):
        expected = [row for row in everything if solvable in (None, row["solvable"])]
        assert list(read_with_pauses(RowReader(database, domain, names, solvable))) == expected
    for ranks in ([0], [1, 2, 3, 4, 5, 30, 31, 50], [7, len(everything) - 1]):
        reader = RowReader(database, domain, names, sample=np.array(ranks))
        assert list(read_with_pauses(reader)) == [everything[rank] for rank in ranks]
