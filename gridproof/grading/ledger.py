"""Remember who answered which instance, and on which line."""

import sqlite3
from collections.abc import Iterator

from gridproof.puzzle import Puzzle
from gridproof.space import Domain, Params, instance_at, position_of

_IS_KEY = "(student, R, C, instance) = (?, ?, ?, ?)"


class Ledger:
    """A nameless SQLite database: it spills to disk, so memory stays flat for any file."""

    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle
        self._db = sqlite3.connect("")
        self._db.execute(
            "CREATE TABLE answered (student, R, C, instance, line, solved, "
            "PRIMARY KEY (student, R, C, instance)) WITHOUT ROWID"
        )

    def enter(self, student: int, params: Params, line: int, solved: bool) -> int | None:
        """Record an answer. If it is not the student's first to the instance, return that line."""
        key = (student, *position_of(self._puzzle, params))
        insert = "INSERT OR IGNORE INTO answered VALUES (?, ?, ?, ?, ?, ?)"
        return None if self._db.execute(insert, (*key, line, solved)).rowcount else self._line(key)

    def mark_solved(self, student: int, params: Params) -> bool:
        """Record that a repeated answer is right, and say whether it is the first that is."""
        key = (student, *position_of(self._puzzle, params))
        update = f"UPDATE answered SET solved = 1 WHERE {_IS_KEY} AND NOT solved"
        return self._db.execute(update, key).rowcount > 0

    def unanswered(self, student: int, domain: Domain) -> Iterator[Params]:
        for R, C, start, stop in domain.runs():
            for index in range(start, stop):
                if self._line((student, R, C, index)) is None:
                    yield instance_at(domain.puzzle, R, C, index)

    def close(self) -> None:
        self._db.close()

    def _line(self, key: tuple[int, int, int, int]) -> int | None:
        select = f"SELECT line FROM answered WHERE {_IS_KEY}"
        found = self._db.execute(select, key).fetchone()
        return None if found is None else int(found[0])
