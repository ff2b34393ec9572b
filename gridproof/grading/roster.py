"""Tell whose each row is.

Two students who are taken for one could pass on each other's answers. So unless every answer has an
account, the rows under one name must agree in every other column, whatever its heading or its
values. If they do not, the file is refused until someone chooses the name columns.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from gridproof.errors import excerpt
from gridproof.findings.findings import LISTED
from gridproof.findings.grade_report import Difference
from gridproof.grading.identity import Cells, Identity, Key, cells_of, folded, has_account, key_of
from gridproof.reading.columns import MAX_COLUMNS, Roles
from gridproof.reading.rows import ChoiceNeeded, Row
from gridproof.reading.text import storable

MAX_NAMES = 10_000

_MAX_SHOWN_NAME = 400
_MAX_REMEMBERED_CELLS = 50 * MAX_NAMES
# Letters lost in an earlier conversion, or a student number that a spreadsheet has rounded.
_DAMAGED = re.compile(r"\ufffd|\?\?|^(?=.*\?)\W+$|^\d[.,]\d+[eE]\+\d+$")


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
    """The rows that have one key."""

    name: str
    account: str
    is_named: bool
    """Whether it has something under a heading that is known to mean a name."""
    cells: Cells
    """Those of its first row."""
    lines: list[int] = field(default_factory=list)
    rows: int = 0
    differences: dict[str, Difference] = field(default_factory=dict)

    def compare(self, line: int, cells: Cells) -> None:
        for title in self.cells | cells:
            pair = self.cells.get(title, ""), cells.get(title, "")
            if title not in self.differences and folded(pair[0]) != folded(pair[1]):
                self.differences[title] = Difference(
                    column=title, name=self.name, lines=(self.lines[0], line), cells=pair
                )


class Roster:
    """`add` every row and `finish`. After that, `student_of` tells whose each is."""

    def __init__(self, is_chosen: bool, allows_unnamed: bool) -> None:
        self.students: list[Student] = []
        self.differences: list[Difference] = []
        #: The columns that might tell students apart, and whether each is used for that.
        self.titles: dict[str, bool] = {}
        self._is_chosen, self._allows_unnamed = is_chosen, allows_unnamed
        self._groups: dict[Key, _Group] = {}
        self._student_of: dict[Key, Student] = {}
        self._roles: Roles | None = None
        self._absent: list[str] = []
        self._damaged: str | None = None
        self._all_have_accounts, self._remembered = True, 0

    @property
    def name_columns(self) -> list[str]:
        return [title for title, is_used in self.titles.items() if is_used]

    def add(self, row: Row) -> None:
        roles, cells = row.roles, cells_of(row)
        if roles is not self._roles and len(self.titles) < MAX_COLUMNS:
            self.titles |= {title: title in roles.student for title in roles.others.values()}
            self._absent = [t for t in roles.absent if not self._roles or t in self._absent]
            self._roles = roles
        key = key_of(row, cells)
        group = self._groups.get(key) or self._new_group(key, row, cells)
        group.rows += 1
        if len(group.lines) < LISTED:
            group.lines.append(row.line)
        if key.state != "broken" and cells != group.cells:
            self._remembered -= len(group.differences)
            group.compare(row.line, cells)
            self._remembered += len(group.differences)
        if key.state == "whole":
            self._all_have_accounts &= has_account(roles, cells)
        if self._remembered > _MAX_REMEMBERED_CELLS:
            raise self._question("Too many columns could name the students.")

    def finish(self) -> ChoiceNeeded | None:
        """Make students of the groups. Return the question that the file needs, if any."""
        if self._all_have_accounts:
            self._groups = {key: g for key, g in self._groups.items() if key.state != "blank"}
        unnamed = self._unnamed()
        self._make_students(unnamed)
        doubts = self._doubts(unnamed)
        nameless = [self._groups[key] for key in unnamed if key.state == "whole"]
        if self._absent:
            return self._question(f"There is no column {excerpt(self._absent[0])} to name anyone.")
        if self._damaged:
            return self._question(
                f"The name {self._damaged} has lost its letters or digits, so it may stand for "
                "several students. Save the file again as UTF-8 with the names as text, or choose "
                "another column."
            )
        if nameless and not self._allows_unnamed:
            lines = sorted(line for group in nameless for line in group.lines)[:LISTED]
            more = " and more" if sum(group.rows for group in nameless) > LISTED else ""
            where = f"line{'s' if lines[1:] else ''} {', '.join(map(str, lines))}{more}"
            problem = f"Other answers have a name, but there is none on {where}."
            return ChoiceNeeded(problem, "unnamed", list(self.titles))
        return self._doubt_question(doubts) if doubts and not self._is_chosen else None

    def student_of(self, row: Row) -> Student | None:
        """None for a blank row in a file whose answers all have accounts."""
        return self._student_of.get(key_of(row, cells_of(row)))

    def _new_group(self, key: Key, row: Row, cells: Cells) -> _Group:
        if len(self._groups) == MAX_NAMES:
            problem = f"By line {row.line} the file has more than {MAX_NAMES:,} different names."
            raise self._question(f"{problem} Split it, or choose another column.")
        parts = {title: cell for title, cell in cells.items() if title in row.roles.student}
        if damaged := next(filter(_DAMAGED.search, parts.values()), None):
            self._damaged = self._damaged or f"{excerpt(damaged)} on line {row.line}"
        name = " ".join(cell for title, cell in parts.items() if title not in row.roles.accounts)
        account = next((cell for title, cell in parts.items() if title in row.roles.accounts), "")
        is_named = any(title in cells for title in row.roles.names)
        self._groups[key] = group = _Group(name or account, account, is_named, cells)
        self._remembered += len(cells)
        return group

    def _unnamed(self) -> set[Key]:
        """The groups that lack a name, unless all do."""
        named = {key for key, group in self._groups.items() if group.is_named}
        named = named or {key for key, group in self._groups.items() if group.name}
        return self._groups.keys() - named if named else set()

    def _make_students(self, unnamed: set[Key]) -> None:
        """A row that is broken before its name or its account goes to the one student it fits."""
        by_part: dict[Identity, set[tuple[Identity, Identity]]] = defaultdict(set)
        for key in self._groups.keys() - unnamed:
            for part in filter(None, key[:2] if key.state == "whole" else ()):
                by_part[part].add(key[:2])
        students: dict[object, Student] = {}
        for key, group in sorted(self._groups.items(), key=lambda item: item[0].state != "whole"):
            who = None if key in unnamed else key[:2]
            is_cut_short = key.state == "broken" and not (key.name and key.account)
            if is_cut_short and len(fitting := by_part[key.name or key.account]) == 1:
                (who,) = fitting
            name, account = (group.name, group.account) if who else ("", "")
            if account and len(by_part[key.name]) > 1:
                name = f"{name} ({account})"
            student = students.setdefault(who, Student(len(students), name, account))
            student.rows += group.rows
            self._student_of[key] = student
        self.students = list(students.values())
        _name_distinctly(self.students)

    def _doubts(self, unnamed: set[Key]) -> list[Difference]:
        """Note where a student's rows differ, and return the differences that no account settles.

        An account that several names share, such as a parent's address, settles nothing.
        """
        groups = {k: g for k, g in self._groups.items() if k.state != "broken" and k not in unnamed}
        first: dict[object, _Group] = {}
        for key, group in groups.items():
            by_name_alone = key.name and not (self._all_have_accounts or self._is_chosen)
            who = key.name if by_name_alone else key[:2]
            first.setdefault(who, group).compare(group.lines[0], group.cells)
        self.differences = _one_for_each_column(groups.values())[:100]
        users = Counter(key.account for key in groups)
        return _one_for_each_column(
            g for key, g in groups.items() if not self._all_have_accounts or users[key.account] > 1
        )

    def _doubt_question(self, doubts: list[Difference]) -> ChoiceNeeded:
        first, columns = doubts[0], [doubt.column for doubt in doubts]
        whose = f"are both under {excerpt(first.name)}" if first.name else "have no name"
        problem = (
            f"Lines {first.lines[0]} and {first.lines[1]} {whose}, but may be two students': the "
            f"column {excerpt(first.column)} has {' and '.join(map(excerpt, first.cells))}."
        )
        if columns[1:]:
            problem += f" Rows also differ in {', '.join(map(excerpt, columns[1:LISTED]))}."
        if not first.name:  # A column that never differs may be all the name that some rows have.
            columns += next(iter(self._groups.values())).cells
        suggested = [title for title, is_used in self.titles.items() if is_used or title in columns]
        return self._question(problem, suggested)

    def _question(self, problem: str, suggested: Iterable[str] = ()) -> ChoiceNeeded:
        return ChoiceNeeded(problem, "name_column", list(self.titles), list(suggested))


def _one_for_each_column(groups: Iterable[_Group]) -> list[Difference]:
    examples: dict[str, Difference] = {}
    for group in groups:
        examples |= {t: d for t, d in group.differences.items() if t not in examples}
    return list(examples.values())


def _name_distinctly(students: list[Student]) -> None:
    """Once joined, "Ann Li" and "Wu" read the same as "Ann" and "Li Wu"."""
    uses: Counter[str] = Counter()
    for student in students:
        name = storable(student.name, _MAX_SHOWN_NAME)
        while count := uses[name]:
            uses[name] += 1
            name = f"{name} ({count + 1})"
        student.name, uses[name] = name, 1
