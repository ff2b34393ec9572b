"""The role of each column: it holds a parameter, the answer or part of who the student is.

Known headings only spare people a choice. Any other column is ignored, but `grading.roster` still
watches it, in case it tells students apart.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from gridproof.puzzle import Puzzle
from gridproof.reading.choices import NO_NAMES, Choices
from gridproof.reading.text import as_seen, storable

ANSWER = "answer"
#: As many as a spreadsheet has.
MAX_COLUMNS = 2**14

# What follows a heading proper, as in "R (rows)" or "Answer:".
_REMARK = re.compile(r"\s*+(?:[(\[].*|[:*?]+\s*)$")
_FILLER = {"what", "is", "please", "enter", "your", "s", "of", "the"}
_PERSON = "student|pupil|participant|contestant|author|user"

#: Patterns for a whole heading, in lower case and without accents, spaces or punctuation.
#: The first that matches counts.
_KNOWN_HEADINGS = {
    "email": f"(?:{_PERSON}|school|university)?email(?:address)?",
    "login": "username|(?:sis)?login(?:id)?",
    "number": f"(?:sis)?(?:{_PERSON})(?:id|number|no)|sisid|idnumber",
    "given": "(?:first|given)name|vorname|prenom",
    "family": "(?:last|family|sur|nach)name|apellidos?",
    "full": f"(?:{_PERSON}|full)?name|{_PERSON}|nombre|nome?|naam|氏名|名前|姓名",
}
#: Beside a given name, "Name" is the family name. So the first two that a file has are its names.
_NAMES = ("given", "family", "full")
#: What an account must contain. A form writes "anonymous" where it has no address.
_ACCOUNTS = {"email": re.compile("@"), "login": re.compile(r"\w"), "number": re.compile("[1-9]")}

#: An export has this column, and besides the instance and its answer only those of `_EXPORTED`.
SOLVABLE = "solvable"
_EXPORTED = {SOLVABLE, "solutions", "certificate", "explanation", "method", "job", "verified_at"}
_EXPORTED |= {"solver_version", "validator_version"}


class Roles:
    """The roles of the columns under one header: as the user chose, or else by their headings."""

    def __init__(self, written: Sequence[str], puzzle: Puzzle, choices: Choices) -> None:
        #: Each column's heading by its title. Unlike a heading, a title is never blank or repeated.
        self.headings = _by_title([_tidy(heading) for heading in written])
        found = {role: self._chosen(wanted) for role, wanted in choices.columns.items()}
        taken = {title for titles in found.values() for title in titles}
        free = {title: heading for title, heading in self.headings.items() if title not in taken}
        required = (*puzzle.space.names, ANSWER)
        found = {role: found.get(role, _named(role, free, required)) for role in required}
        #: The titles of the parameters and of the answer, by role.
        self.columns = {role: titles[0] for role, titles in found.items() if titles}
        self.lacking = [role for role, titles in found.items() if not titles]
        self.repeated = [role for role, titles in found.items() if titles[1:]]

        others = [title for title in self.headings if title not in self.columns.values()]
        is_export = SOLVABLE in others and _EXPORTED.issuperset(others)
        #: What each remaining column is known to mean, if anything. Any may tell students apart.
        self.others = {} if is_export else _meanings(others)
        #: The titles that mean an account, and what a cell must contain to be one.
        self.accounts = {t: _ACCOUNTS[kind] for t, kind in self.others.items() if kind in _ACCOUNTS}
        chosen = {
            wanted: [title for title in self._chosen(wanted) if title in self.others]
            for wanted in choices.name_columns
        }
        #: The name columns that were chosen but are not here.
        self.absent = {wanted for wanted, titles in chosen.items() if not titles} - {NO_NAMES}
        #: The titles that say whose a row is, each with a key that it has under any header.
        self.student = {title: _plain(title) for titles in chosen.values() for title in titles}
        if not chosen:
            first = {kind: title for title, kind in reversed(self.others.items())}
            names = [first[kind] for kind in _NAMES if kind in first][:2]
            self.student = {title: self.others[title] for title in (*names, *self.accounts)}
        #: Those of them whose headings are known to mean a name.
        self.names = [title for title in self.student if self.others[title] in _NAMES]

    def _chosen(self, wanted: str) -> list[str]:
        exact = [title for title, heading in self.headings.items() if heading == wanted != ""]
        plain = _plain(_tidy(wanted))
        return exact or [title for title in self.headings if _plain(title) == plain]


class RoleFinder:
    """Gives roles to the columns under any header, for one puzzle and one user's choices."""

    def __init__(self, puzzle: Puzzle, choices: Choices) -> None:
        self.puzzle, self.required = puzzle, (*puzzle.space.names, ANSWER)
        self._keyword = _plain(_REMARK.sub("", choices.columns.get(ANSWER, ANSWER)[:50]))
        # Every JSON object has headings of its own, and nearly always the same ones.
        self._roles = lru_cache(maxsize=8)(lambda headings: Roles(headings, puzzle, choices))

    def roles(self, headings: Sequence[str]) -> Roles:
        return self._roles(tuple(heading[:100] for heading in headings[:MAX_COLUMNS]))

    def may_be_header(self, cells: Sequence[str]) -> bool:
        """A quick test, which spares most lines the work of `roles`."""
        return self._keyword in _plain("".join([cell[:100] for cell in cells[:MAX_COLUMNS]]))


def _tidy(heading: str) -> str:
    return storable(as_seen(heading[:100]), 100)


def _plain(heading: str) -> str:
    return re.sub(r"""[\s_'"#()]+""", "", unicodedata.normalize("NFKC", heading)).lower()


def _by_title(headings: Sequence[str]) -> dict[str, str]:
    uses, titled = Counter(map(_plain, headings)), {}
    for place, heading in enumerate(headings, 1):
        is_distinct = heading and uses[_plain(heading)] == 1 and "(column " not in heading
        titled[heading if is_distinct else f"{heading[:80]} (column {place})".strip()] = heading
    return titled


def _named(role: str, headings: dict[str, str], required: Sequence[str]) -> list[str]:
    """Letter case counts only where it has to, as between the parameters `n` and `N`."""
    fold = str if list(map(_plain, required)).count(_plain(role)) > 1 else _plain
    whole = [title for title, heading in headings.items() if fold(heading) == fold(role)]
    return whole or [t for t, h in headings.items() if fold(_REMARK.sub("", h)) == fold(role)]


def _meanings(titles: Sequence[str]) -> dict[str, str]:
    keys = {title: _key(title) for title in titles}
    # Canvas has the student's number under "ID", beside "SIS ID". Elsewhere "ID" may count rows.
    if {"sisid", "sisuserid"} & set(keys.values()):
        keys |= {title: "userid" for title, key in keys.items() if key == "id"}
    return {
        title: next(
            (kind for kind, known in _KNOWN_HEADINGS.items() if re.fullmatch(known, key)), ""
        )
        for title, key in keys.items()
    }


def _key(title: str) -> str:
    letters = unicodedata.normalize("NFKD", _REMARK.sub("", title).lower())
    words = re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
    return "".join(word for word in words if word not in _FILLER)
