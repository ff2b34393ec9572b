"""What the headings of a table, or the keys of a JSON object, stand for."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from gridproof.puzzle import Puzzle

ANSWER = "answer"
#: As the only chosen name column, this says that the whole file is one person's.
NO_NAMES = "none"
#: As many as a spreadsheet has.
MAX_COLUMNS = 2**14

_WORD = re.compile(r"[^\W_]+")
_IGNORED_IN_HEADINGS = re.compile(r"[\s_'#\ufeff\u200b]+")
# What follows a heading proper, as in "R (rows)" or "Answer:".
_REMARK = re.compile(r"\s*+(?:[(\[].*|[:*?]+\s*)$", re.DOTALL)
_FILLER = {"what", "is", "please", "enter", "your", "s", "of", "the"}
_PERSON = "student|pupil|learner|participant|candidate|contestant|respondent|author|user"

#: Patterns for a whole heading, in lower case and without accents, spaces or punctuation.
_ROLES = {
    "full": rf"(?!username)(?:{_PERSON})?(?:full|display)?name|{_PERSON}"
    r"|nombre(?:completo)?|nome?|naam"
    r"|(?:firstandlast|firstlast|lastfirst|lastnamefirst|firstnamelast)name|氏名|名前|姓名",
    "given": rf"(?:{_PERSON})?(?:first|given|fore)(?:names?)?|vorname|prenom|voornaam|名",
    "family": rf"(?:{_PERSON})?(?:(?:last|family)(?:name)?|surname)|(?:nach|familien)name"
    r"|nomdefamille|apellidos?|cognome|sobrenome|achternaam|姓",
    "account": r".*email(?:address|adresse)?|mail|courriel|correo(?:electronico)?"
    rf"|(?:{_PERSON}|sis|sisuser|sislogin|login|net|orgdefined)id|username|login"
    rf"|(?:{_PERSON}|matriculation|matric|matrikel|roll|registration|id)(?:number|nummer|no|nr)"
    r"|(?:github|roster)(?:username|identifier)|学籍番号|学号",
    "id": "id|identifier",
}
#: A heading with one of these words is about the row, and not about whose it is.
_ABOUT_THE_ROW = re.compile(
    r"\b(?:notes?|comments?|remarks?|feedback|explanation|message|solvable|puzzle|status|result"
    r"|verdict|version|score|points|grade|marks?|date|time|timestamp|submitted|seconds|ms|steps"
    r"|moves|length|cells|index|line|attempt)\b"
)


@dataclass(frozen=True)
class Layout:
    """Where things are in the rows under one header. The numbers are those of cells."""

    titles: tuple[str, ...]
    places: dict[str, int]
    """Of the puzzle's parameters and the answer."""
    lacking: list[str]
    repeated: list[str]
    names: Sequence[int] = ()
    """Together, these say whose a row is."""
    is_whole_name: bool = False
    other_names: Sequence[int] = ()
    accounts: Sequence[int] = ()
    """E-mail addresses and student numbers that are not among `names`."""
    unknown: Sequence[int] = ()
    absent: Sequence[str] = ()
    """Name columns that were chosen but are not here."""


class Columns:
    """The columns that are read for a puzzle, and those that were chosen to name the students."""

    def __init__(self, puzzle: Puzzle, chosen: Sequence[str] = ()) -> None:
        self.parameters = puzzle.parameters
        self.required = (*puzzle.parameters, ANSWER)
        self._chosen = chosen
        # Every JSON object has a layout of its own, and nearly always the same one.
        self._layout = lru_cache(maxsize=8)(self._lay_out)

    def layout(self, headings: Sequence[str]) -> Layout:
        return self._layout(tuple(heading[:100] for heading in headings[:MAX_COLUMNS]))

    def _lay_out(self, headings: tuple[str, ...]) -> Layout:
        titles = tuple(
            " ".join(text.split()) or f"column {n}" for n, text in enumerate(headings, 1)
        )
        exact = [_plain(title) for title in titles]
        loose = [_plain(_REMARK.sub("", title)) for title in titles]
        found = {
            column: _places(column, exact) or _places(column, loose) for column in self.required
        }
        places = {column: where[0] for column, where in found.items() if where}
        lacking = [column for column, where in found.items() if not where]
        repeated = [column for column, where in found.items() if where[1:]]
        if self._chosen:
            chosen = {title: _places(title, exact) for title in self._chosen if title != NO_NAMES}
            names = sorted({place for where in chosen.values() for place in where})
            absent = [title for title, where in chosen.items() if not where]
            return Layout(titles, places, lacking, repeated, names, True, absent=absent)

        roles: dict[str, list[int]] = {role: [] for role in (*_ROLES, "unknown", "other")}
        for place, title in enumerate(titles):
            if place not in places.values():
                roles[_role(title)].append(place)
        names, is_whole = _names(roles)
        others = [p for role in ("full", "given", "family") for p in roles[role] if p not in names]
        accounts = [p for p in roles["account"] + roles["id"] if p not in names]
        return Layout(
            titles, places, lacking, repeated, names, is_whole, others, accounts, roles["unknown"]
        )


def _plain(title: str) -> str:
    return _IGNORED_IN_HEADINGS.sub("", unicodedata.normalize("NFKC", title)).lower()


def _places(title: str, plain_titles: list[str]) -> list[int]:
    wanted = _plain(title)
    return [place for place, plain in enumerate(plain_titles) if plain == wanted]


@lru_cache(maxsize=MAX_COLUMNS)
def _role(title: str) -> str:
    letters = unicodedata.normalize("NFKD", _REMARK.sub("", title).lower())
    words = _WORD.findall("".join(c for c in letters if not unicodedata.combining(c)))
    key = "".join(word for word in words if word not in _FILLER)
    for role, pattern in _ROLES.items():
        if re.fullmatch(pattern, key):
            return role
    is_about_the_row = _ABOUT_THE_ROW.search(" ".join(words)) and "name" not in key
    return "other" if is_about_the_row else "unknown"


def _names(roles: dict[str, list[int]]) -> tuple[list[int], bool]:
    """The columns that best name a student, and whether they are more than part of a name."""
    full, parts = roles["full"][:1], roles["given"][:1] + roles["family"][:1]
    if len(parts) == 2:
        return sorted(parts), True
    if full:  # beside a given name, "Name" is the family name
        return sorted(full + parts), True
    account = (roles["account"] + roles["id"])[:1]
    return account or parts, bool(account)
