"""Read a whole file to find its students, or the question that must be answered first.

Two students who are taken for one could pass on each other's answers. So unless every answer has an
account, the rows under one name must agree in every other column, whatever its heading or its
values. If they do not, the file is refused until someone chooses the name columns.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from gridproof import registry
from gridproof.errors import InvalidInput, excerpt
from gridproof.findings.findings import LISTED
from gridproof.findings.grade import Difference
from gridproof.grading.answer_file import AnswerFile
from gridproof.grading.identity import Identity, Key, folded, named_from_above
from gridproof.reading.choices import ChoiceNeeded, Choices
from gridproof.reading.columns import MAX_COLUMNS, Roles
from gridproof.reading.rows import Row, SkippedRow
from gridproof.reading.text import storable

MAX_NAMES = 10_000

_MAX_SHOWN_NAME = 400
_MAX_REMEMBERED_CELLS = 50 * MAX_NAMES
# Letters lost in an earlier conversion, or a student number that a spreadsheet has rounded.
_DAMAGED = re.compile(r"\ufffd|\?\?|^(?=.*\?)\W+$|^\d[.,]\d+[eE]\+\d+$")

#: A broken row's cells may have shifted. A blank row has no account, parameter or answer.
_State: TypeAlias = Literal["whole", "broken", "blank"]


@dataclass
class Student:
    """The rows without a name count as one more student."""

    number: int
    name: str
    """As it was first written. No two students have the same."""
    account: str
    rows: int = 0


@dataclass
class _Group:
    """The rows that have one key and one state."""

    who: Identity
    """That of its first row."""
    state: _State
    lines: list[int] = field(default_factory=list)
    rows: int = 0
    difference: Difference | None = None
    student: Student | None = None


class Roster:
    def __init__(self, file: AnswerFile) -> None:
        self.file = file
        self.students: list[Student] = []
        #: The roles of the first row that lacks the fewest.
        self.roles: Roles | None = None
        #: The columns that might tell students apart, and whether each is used for that.
        self.titles: dict[str, bool] = {}
        #: An example for each ignored column in which rows under one name differ.
        self.differences: dict[str, Difference] = {}
        self._groups: dict[tuple[Key, _State], _Group] = {}
        self._all_have_accounts, self._remembered = True, 0

    @property
    def name_columns(self) -> list[str]:
        return [title for title, is_used in self.titles.items() if is_used]

    def rows(self) -> Iterator[Row | SkippedRow]:
        rows = self.file.rows()
        return named_from_above(rows) if self.file.choices.unnamed == "above" else rows

    def read(self, watch: Callable[[Row], None] = lambda row: None) -> None:
        """Find the students, or raise `InvalidInput` if the file cannot be graded as it is."""
        absent, has_answer, fault = set(self.file.choices.name_columns), False, None
        for count, row in enumerate((row for row in self.rows() if isinstance(row, Row)), 1):
            if count > (most := self.file.settings.max_upload_rows):
                limit = f"{most:,} rows (GRIDPROOF_MAX_UPLOAD_ROWS)"
                raise InvalidInput(f"The file is past the limit of {limit}.")
            absent &= row.roles.absent
            has_answer |= row.answer is not None and not row.is_blank
            fault = fault or (row.fault and f" Line {row.line}: {row.fault}")
            watch(row)
            self._add(row)
        if not self.roles:
            raise InvalidInput("The file has no rows to grade.")
        if self.roles.lacking and self.roles.headings:
            problem = f"No column was found for {', '.join(self.roles.lacking)}."
            raise ChoiceNeeded(problem, "column", self.roles.headings, puzzles=self.other_puzzles())
        if not has_answer:
            raise InvalidInput(f"No row has an answer that can be read.{fault or ''}")
        if absent:
            raise self._question(f"There is no column {excerpt(min(absent))} to name anyone.")
        self._finish()

    def student_of(self, row: Row) -> Student | None:
        """None for a blank row in a file whose answers all have accounts."""
        who = Identity(row)
        return self._groups[who.key, _state(row, who)].student

    def other_puzzles(self) -> list[str]:
        """Those with more use for the file's columns. Plug-ins would each start a process."""
        assert self.roles
        least = 0 if self.roles.lacking else len(self.file.puzzle.space.names) + 1
        titles, puzzles = list(self.roles.headings), registry.BUILTIN.values()
        fitting = (other for other in puzzles if not Roles(titles, other, Choices()).lacking)
        return [other.id for other in fitting if len(other.space.names) >= least]

    def _add(self, row: Row) -> None:
        roles, who = row.roles, Identity(row)
        if roles is not self.roles and len(self.titles) < MAX_COLUMNS:
            self.titles |= {title: title in roles.student for title in roles.others}
        if not self.roles or len(roles.lacking) < len(self.roles.lacking):
            self.roles = roles
        state = _state(row, who)
        group = self._groups.setdefault((who.key, state), _Group(who, state))
        group.rows += 1
        if len(group.lines) < LISTED:
            group.lines.append(row.line)
        if state == "whole":
            self._all_have_accounts &= who.has_account
            self._compare(group, row.line, who)
        self._remembered += len(who.watched) + len(who.parts) if group.who is who else 0
        if len(self._groups) > MAX_NAMES:
            problem = f"By line {row.line} the file has more than {MAX_NAMES:,} different names."
            raise self._question(f"{problem} Split it, or choose another column.")
        if self._remembered + len(self.differences) > _MAX_REMEMBERED_CELLS:
            raise self._question("Too many columns could name the students.")

    def _compare(self, group: _Group, line: int, who: Identity) -> None:
        first = group.who
        for title in first.watched | who.watched:
            cells = first.watched.get(title, ""), who.watched.get(title, "")
            is_news = title not in self.differences or not group.difference
            if is_news and folded(cells[0]) != folded(cells[1]):
                lines = group.lines[0], line
                difference = Difference(column=title, name=first.name, lines=lines, cells=cells)
                group.difference = group.difference or difference
                self.differences.setdefault(title, difference)

    def _finish(self) -> None:
        groups = [group for group in self._groups.values() if group.state == "whole"]
        groups += [group for group in self._groups.values() if group.state == "broken"]
        if not self._all_have_accounts:
            groups += [group for group in self._groups.values() if group.state == "blank"]
        best = max(group.who.rank for group in groups)
        firsts: dict[Key, _Group] = {}
        for group in groups:
            self._enrol(group, group.who.rank == best, firsts)
        _name_distinctly(self.students)
        self._require_names(groups, best)
        if not self.file.choices.name_columns:
            self._require_agreement([group for group in groups if group.who.rank == best])

    def _enrol(self, group: _Group, is_named: bool, firsts: dict[Key, _Group]) -> None:
        """Give the group its student. `firsts` has the first group of each student so far."""
        who = group.who
        by_account = self._all_have_accounts or self.file.choices.name_columns
        key = who.key if by_account else who.name_key or who.key
        # A row that breaks off within its name or its account goes to the one student it fits.
        if group.state == "broken" and who.key:
            fitting = [other for other, first in firsts.items() if who.key <= first.who.key]
            if len(fitting) == 1:
                key, is_named = fitting[0], True
        first = firsts.setdefault(key if is_named else frozenset(), group)
        if not first.student:
            name, account = (who.name, who.account) if is_named else ("", "")
            first.student = Student(len(self.students), name, account)
            self.students.append(first.student)
        group.student = first.student
        group.student.rows += group.rows
        if is_named and "broken" not in (first.state, group.state):
            self._compare(first, group.lines[0], who)

    def _require_names(self, groups: list[_Group], best: tuple[bool, bool]) -> None:
        for group in groups:
            if damaged := next(filter(_DAMAGED.search, group.who.parts.values()), None):
                raise self._question(
                    f"The name {excerpt(damaged)} on line {group.lines[0]} has lost its letters or "
                    "digits, so it may stand for several students. Save the file again as UTF-8 "
                    "with the names as text, or choose another column."
                )
        unnamed = [group for group in groups if group.state == "whole" and group.who.rank < best]
        if unnamed and not self.file.choices.unnamed:
            lines = sorted(line for group in unnamed for line in group.lines)[:LISTED]
            more = " and more" if sum(group.rows for group in unnamed) > LISTED else ""
            where = f"line{'s' if lines[1:] else ''} {', '.join(map(str, lines))}{more}"
            problem = f"Other answers have a name, but there is none on {where}."
            raise ChoiceNeeded(problem, "unnamed", self.titles)

    def _require_agreement(self, groups: list[_Group]) -> None:
        """An account that several names share, such as a parent's address, settles nothing."""
        users = Counter(folded(student.account) for student in self.students)
        doubts = (
            group.difference
            for group in groups
            if not self._all_have_accounts or users[folded(group.who.account)] > 1
        )
        if not (doubt := next(filter(None, doubts), None)):
            return
        whose = f"are both under {excerpt(doubt.name)}" if doubt.name else "have no name"
        problem = (
            f"Lines {doubt.lines[0]} and {doubt.lines[1]} {whose}, but may be two students': the "
            f"column {excerpt(doubt.column)} has {' and '.join(map(excerpt, doubt.cells))}."
        )
        if others := [excerpt(title) for title in self.differences if title != doubt.column]:
            problem += f" Rows also differ in {', '.join(others[:LISTED])}."
        telling = {*self.name_columns, *self.differences}
        if not doubt.name:  # A column that never differs may be all the name that some rows have.
            telling.update(groups[0].who.watched)
        raise self._question(problem, [title for title in self.titles if title in telling])

    def _question(self, problem: str, suggested: Iterable[str] = ()) -> ChoiceNeeded:
        return ChoiceNeeded(problem, "name_column", self.titles, suggested, self.other_puzzles())


def _state(row: Row, who: Identity) -> _State:
    if row.is_blank and not who.has_account:
        return "blank"
    return "broken" if row.answer is None else "whole"


def _name_distinctly(students: list[Student]) -> None:
    """Once joined, "Ann Li" and "Wu" read the same as "Ann" and "Li Wu"."""
    namesakes, uses = Counter(folded(student.name) for student in students), Counter[str]()
    for student in students:
        if student.account and namesakes[folded(student.name)] > 1:
            student.name += f" ({student.account})"
        name = storable(student.name, _MAX_SHOWN_NAME)
        while count := uses[name]:
            uses[name] += 1
            name = f"{name} ({count + 1})"
        student.name, uses[name] = name, 1
