"""The role of each column: it holds a parameter, the answer or part of who the student is.

Known headings only spare people a choice. Any other column is ignored, but `grading.roster` still
watches it, in case it tells students apart.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from gridproof.errors import InvalidInput, excerpt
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
#: If two match, as for "Username", the later one counts.
_KNOWN_HEADINGS = {
    "given": "(?:first|given)name|vorname|prenom",
    "family": "(?:last|family|sur|nach)name|apellidos?",
    "full": f"(?:{_PERSON}|full)?name|{_PERSON}|nombre|nome?|naam|氏名|名前|姓名",
    "email": f"(?:{_PERSON}|school|university)?email(?:address)?",
    "login": "username|(?:sis)?login(?:id)?",
    "number": f"(?:sis)?(?:{_PERSON})(?:id|number|no)|sisid|idnumber",
}
#: Beside a given name, "Name" is the family name. So the first two that a file has are its names.
_NAMES = ("given", "family", "full")
#: What an account must contain. A form writes "anonymous" where it has no address.
_ACCOUNTS = {"email": re.compile("@"), "login": re.compile(r"\w"), "number": re.compile("[1-9]")}

#: An export has this column, and besides the instance and its answer only those of `_EXPORTED`.
SOLVABLE = "solvable"
_EXPORTED = {SOLVABLE, "solutions", "certificate", "explanation", "method", "job", "verified_at"}
_EXPORTED |= {"solver_version", "validator_version"}


@dataclass(frozen=True)
class Roles:
    """The roles of the columns under one header. A place is the index of a cell."""

    titles: tuple[str, ...]
    places: dict[str, int]
    """The places of the puzzle's parameters and of the answer."""
    lacking: list[str]
    repeated: list[str]
    others: dict[int, str]
    """The titles of the remaining columns, by place. Any of them may tell students apart."""
    student: dict[str, str]
    """The titles that say whose a row is, each with a key that it has under any header."""
    names: list[str]
    """Those of them whose headings are known to mean a name."""
    accounts: dict[str, re.Pattern[str]]
    """The titles that are known to mean an account, and what a cell must contain to be one."""
    absent: list[str]
    """Name columns that were chosen but are not here."""


class RoleFinder:
    """Gives the columns their roles: as the user chose, or else by their headings."""

    def __init__(
        self,
        puzzle: Puzzle,
        columns: Mapping[str, str] | None = None,
        name_columns: Sequence[str] = (),
    ) -> None:
        self.puzzle, self.required = puzzle, (*puzzle.space.names, ANSWER)
        self._columns, self._name_columns = columns or {}, name_columns
        self._keyword = _plain(_REMARK.sub("", self._columns.get(ANSWER, ANSWER)[:50]))
        # Every JSON object has headings of its own, and nearly always the same ones.
        self._roles = lru_cache(maxsize=8)(self._assign)

    def roles(self, headings: Sequence[str]) -> Roles:
        return self._roles(tuple(heading[:100] for heading in headings[:MAX_COLUMNS]))

    def may_be_header(self, cells: Sequence[str]) -> bool:
        """A quick test, which spares most lines the work of `roles`."""
        return self._keyword in _plain("".join([cell[:100] for cell in cells[:MAX_COLUMNS]]))

    def _assign(self, written: tuple[str, ...]) -> Roles:
        headings = list(map(_title, written))
        titles = _distinct(headings)
        chosen = {role: _chosen(title, headings, titles) for role, title in self._columns.items()}
        taken = {place for where in chosen.values() for place in where}
        free = ["" if place in taken else heading for place, heading in enumerate(headings)]
        found = {role: chosen.get(role, self._find(role, free)) for role in self.required}
        places = {role: where[0] for role, where in found.items() if where}
        lacking = [role for role, where in found.items() if not where]
        repeated = [role for role, where in found.items() if where[1:]]

        others = {n: title for n, title in enumerate(titles) if n not in places.values()}
        if SOLVABLE in titles and _EXPORTED.issuperset(others.values()):
            others = {}
        meanings = _meanings(list(others.values()))
        accounts = {title: _ACCOUNTS[kind] for title, kind in meanings.items() if kind in _ACCOUNTS}
        first = {kind: title for title, kind in reversed(meanings.items())}
        known = [first[kind] for kind in _NAMES if kind in first][:2]
        student = {title: meanings[title] for title in (*known, *accounts)}
        absent = []
        if self._name_columns:
            wanted = (title for title in self._name_columns if title != NO_NAMES)
            named = {title: _chosen(title, headings, titles) & others.keys() for title in wanted}
            student = {others[n]: _plain(others[n]) for where in named.values() for n in where}
            absent = [title for title, where in named.items() if not where]
        names = [title for title in student if meanings.get(title) in _NAMES]
        return Roles(titles, places, lacking, repeated, others, student, names, accounts, absent)

    def _find(self, role: str, headings: Sequence[str]) -> list[int]:
        """Letter case counts only where it has to, as between the parameters `n` and `N`."""
        proper = [_REMARK.sub("", heading) for heading in headings]
        if len(_matching(role, self.required)) > 1:
            return [place for place, heading in enumerate(proper) if heading == role]
        return _matching(role, headings) or _matching(role, proper)


def split_columns(choices: Iterable[str]) -> dict[str, str]:
    """Headings by role, from choices that are written ROLE=HEADING."""
    columns: dict[str, str] = {}
    for choice in choices:
        role, equals, heading = map(str.strip, choice.partition("="))
        if not equals or columns.setdefault(role, heading) != heading:
            rule = "Choose one column for each role, as in answer=Response."
            raise InvalidInput(f"Cannot use {excerpt(choice)}. {rule}", field="column")
    return columns


def _title(heading: str) -> str:
    return storable(as_seen(heading[:100]), 100)


def _distinct(headings: Sequence[str]) -> tuple[str, ...]:
    """A title for each column by which it can be chosen, even if it is blank or repeated."""
    uses = Counter(map(_plain, headings))
    return tuple(
        title if title and uses[_plain(title)] == 1 else f"{title[:80]} (column {n})".strip()
        for n, title in enumerate(headings, 1)
    )


def _chosen(wanted: str, headings: Sequence[str], titles: Sequence[str]) -> list[int]:
    exact = [place for place, heading in enumerate(headings) if heading == wanted != ""]
    return exact or _matching(_title(wanted), titles)


def _matching(wanted: str, titles: Sequence[str]) -> list[int]:
    plain = _plain(wanted)
    return [place for place, title in enumerate(titles) if _plain(title) == plain]


def _plain(title: str) -> str:
    return re.sub(r"""[\s_'"#()]+""", "", unicodedata.normalize("NFKC", title)).lower()


def _meanings(titles: Sequence[str]) -> dict[str, str]:
    """What each known heading means."""
    keys = {title: _key(title) for title in titles}
    # Canvas has the student's number under "ID", beside "SIS ID". Elsewhere "ID" may count rows.
    if {"sisid", "sisuserid"} & set(keys.values()):
        keys |= {title: "userid" for title, key in keys.items() if key == "id"}
    return {
        title: kind
        for title, key in keys.items()
        for kind, known in _KNOWN_HEADINGS.items()
        if re.fullmatch(known, key)
    }


def _key(title: str) -> str:
    letters = unicodedata.normalize("NFKD", _REMARK.sub("", title).lower())
    words = re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
    return "".join(word for word in words if word not in _FILLER)
