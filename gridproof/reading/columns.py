"""What the headings of a table, or the keys of a JSON object, stand for.

The lists of headings only spare people a choice. A column that none of them knows is still watched
by `grading.roster`, in case it tells students apart.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from gridproof.puzzle import Puzzle
from gridproof.reading.text import as_seen, storable

ANSWER = "answer"
#: As the only chosen name column, this says that the whole file is one person's.
NO_NAMES = "none"
#: As many as a spreadsheet has.
MAX_COLUMNS = 2**14

# What follows a heading proper, as in "R (rows)" or "Answer:".
_REMARK = re.compile(r"\s*+(?:[(\[].*|[:*?]+\s*)$")
_FILLER = {"what", "is", "please", "enter", "your", "s", "of", "the"}
_PERSON = "student|pupil|participant|contestant|author|user"

#: Patterns for a whole heading, in lower case and without accents, spaces or punctuation.
_ROLES = {
    "account": rf".*email(?:address)?|username|login|.*(?:{_PERSON})(?:id|number|no)",
    "id": "id",
    "full": rf"(?:{_PERSON}|full)?name|{_PERSON}|nombre|nome?|naam|氏名|名前|姓名",
    "given": "(?:first|given)name|vorname|prenom",
    "family": "(?:last|family|sur|nach)name|apellidos?",
    # These say something about one answer, so they may differ among a student's rows.
    "remark": "(?:teacher|total|run)?(?:notes?|comments?|remarks?|feedback|score"
    "|points|marks|status|result|verdict|time|timestamp|date|seconds|attempt|question|puzzle"
    "|solvable|explanation)|(?:response|submission)id",
}
#: The roles that name a student, best first. Beside a given name, "Name" is the family name.
_NAMINGS = ("given family", "given full", "family full", "full", "account", "id", "given", "family")
#: Only an export has this column. Its other columns are about the answers too.
SOLVABLE = "solvable"
_EXPORTED = {"solutions", "certificate", "method", "job", "solver_version", "validator_version"}


@dataclass(frozen=True)
class Layout:
    """Where things are in the rows under one header. A place is the index of a cell."""

    titles: tuple[str, ...]
    places: dict[str, int]
    """The places of the puzzle's parameters and of the answer."""
    lacking: list[str]
    repeated: list[str]
    names: Sequence[int] = ()
    """Together, these say whose a row is."""
    watched: dict[int, str] = field(default_factory=dict)
    """The place and the role of any other column that might tell students apart."""
    absent: Sequence[str] = ()
    """Name columns that were chosen but are not here."""

    @property
    def other_titles(self) -> list[str]:
        return [title for n, title in enumerate(self.titles) if n not in self.places.values()]


class Columns:
    """The columns that are read for a puzzle, and those that were chosen to name the students."""

    def __init__(
        self, puzzle: Puzzle, chosen: Sequence[str] = (), other_puzzles: Sequence[Puzzle] = ()
    ) -> None:
        self.puzzle, self.other_puzzles = puzzle, other_puzzles
        self.required = (*puzzle.space.names, ANSWER)
        self._chosen = [title for title in chosen if title != NO_NAMES] if chosen else None
        # Every JSON object has a layout of its own, and nearly always the same one.
        self._layout = lru_cache(maxsize=8)(self._lay_out)

    def layout(self, headings: Sequence[str]) -> Layout:
        return self._layout(tuple(heading[:100] for heading in headings[:MAX_COLUMNS]))

    def _lay_out(self, headings: tuple[str, ...]) -> Layout:
        titles = _titles(headings)
        found = {column: self._find(column, headings) for column in self.required}
        places = {column: where[0] for column, where in found.items() if where}
        lacking = [column for column, where in found.items() if not where]
        repeated = [column for column, where in found.items() if where[1:]]
        if self._chosen is not None:
            chosen = {title: _matching(title, titles) for title in self._chosen}
            names = sorted({place for where in chosen.values() for place in where})
            absent = [title for title, where in chosen.items() if not where]
            return Layout(titles, places, lacking, repeated, names, absent=absent)

        # A file that was made for another puzzle is reported as that, and not as a doubtful class.
        theirs = (set(other.space.names) for other in self.other_puzzles)
        ignored = {name for names in theirs if names.issubset(titles) for name in names}
        ignored |= _EXPORTED if SOLVABLE in titles else set()
        others = (n for n, title in enumerate(titles) if title not in ignored)
        roles = {place: _role(titles[place]) for place in others if place not in places.values()}
        names = _names(roles)
        watched = {n: role for n, role in roles.items() if role != "remark" and n not in names}
        return Layout(titles, places, lacking, repeated, names, watched)

    def _find(self, column: str, headings: Sequence[str]) -> list[int]:
        """Letter case counts only where it has to, as between the parameters `n` and `N`."""
        whole = [as_seen(heading) for heading in headings]
        proper = [_REMARK.sub("", heading) for heading in whole]
        if len(_matching(column, self.required)) > 1:
            return [place for place, heading in enumerate(proper) if heading == column]
        return _matching(column, whole) or _matching(column, proper)


def _titles(headings: Sequence[str]) -> tuple[str, ...]:
    """A title for each column by which it can be chosen, even if it is blank or repeated."""
    titles = [storable(as_seen(heading), 100) for heading in headings]
    uses = Counter(map(_plain, titles))
    return tuple(
        title if title and uses[_plain(title)] == 1 else f"{title[:80]} (column {n})".strip()
        for n, title in enumerate(titles, 1)
    )


def _matching(wanted: str, titles: Sequence[str]) -> list[int]:
    return [place for place, title in enumerate(titles) if _plain(title) == _plain(wanted)]


@lru_cache(maxsize=MAX_COLUMNS)
def _plain(title: str) -> str:
    return re.sub(r"""[\s_'"#()]+""", "", unicodedata.normalize("NFKC", title)).lower()


def _role(title: str) -> str:
    letters = unicodedata.normalize("NFKD", _REMARK.sub("", title).lower())
    words = re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
    key = "".join(word for word in words if word not in _FILLER)
    return next((role for role, known in _ROLES.items() if re.fullmatch(known, key)), "unknown")


def _names(roles: dict[int, str]) -> list[int]:
    """The first column of each role, in the best combination of roles that the file has."""
    first = {role: place for place, role in reversed(roles.items())}
    best = next((needed for needed in _NAMINGS if first.keys() >= set(needed.split())), "")
    return sorted(first[role] for role in best.split())
