"""A file of answers, read as its teacher chose.

It is read twice. Only the whole file shows who the students are, and a file that needs a choice
should say so before any row is judged.
"""

from collections.abc import Callable, Iterator
from typing import IO, Literal

from pydantic import Field

from gridproof import registry
from gridproof.errors import InvalidInput
from gridproof.findings.grade_report import Refusal
from gridproof.findings.reports import Model
from gridproof.grading.identity import named_from_above
from gridproof.grading.roster import Roster
from gridproof.puzzle import Puzzle
from gridproof.reading.columns import RoleFinder, Roles
from gridproof.reading.files import AnswerFile
from gridproof.reading.rows import ChoiceNeeded, Row, Skipped
from gridproof.settings.model import Settings
from gridproof.space import MAX_CELLS

#: Room for `(0, 999999), ` in every cell of the largest grid.
_ROW_CHARACTERS_PER_CELL = 16


class Choices(Model):
    columns: dict[str, str] = Field(default_factory=dict)
    """Headings by role, which is a parameter's name or `answer`."""
    name_columns: tuple[str, ...] = ()
    unnamed: Literal["above", "apart"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    counted: bool = False


class ClassFile:
    def __init__(
        self,
        puzzle: Puzzle,
        upload: IO[bytes],
        choices: Choices,
        settings: Settings,
        checkpoint: Callable[[], None],
    ) -> None:
        self.puzzle, self.choices, self.checkpoint = puzzle, choices, checkpoint
        self.max_cells, self._max_rows = settings.max_cells, settings.max_upload_rows
        finder = RoleFinder(puzzle, choices.columns, choices.name_columns)
        row_limit = _ROW_CHARACTERS_PER_CELL * max(settings.max_cells, MAX_CELLS)
        self.reader = AnswerFile(upload, finder, row_limit, checkpoint)
        self.roster = Roster(bool(choices.name_columns), choices.unnamed == "apart")
        #: The roles of the first row that lacks the fewest.
        self.roles: Roles | None = None

    def rows(self) -> Iterator[Row | Skipped]:
        rows = self.reader.rows(self.choices.encoding, self.choices.sheet)
        return named_from_above(rows) if self.choices.unnamed == "above" else rows

    def find_students(self, watch: Callable[[Row], None] = lambda row: None) -> None:
        """Fill in the roster, or raise `InvalidInput` if the file cannot be graded as it is."""
        has_answer, fault = False, None
        for count, row in enumerate((row for row in self.rows() if isinstance(row, Row)), 1):
            if count > self._max_rows:
                limit = f"{self._max_rows:,} rows (GRIDPROOF_MAX_UPLOAD_ROWS)"
                raise InvalidInput(f"The file is past the limit of {limit}.")
            if not self.roles or len(row.roles.lacking) < len(self.roles.lacking):
                self.roles = row.roles
            has_answer |= row.answer is not None and not row.is_blank
            fault = fault or (row.fault and f" Line {row.line}: {row.fault}")
            watch(row)
            self.roster.add(row)
        if not self.roles:
            raise InvalidInput("The file has no rows to grade.")
        if self.roles.lacking and self.roles.titles:
            problem = f"No column was found for {', '.join(self.roles.lacking)}."
            raise self._or_another_puzzle(ChoiceNeeded(problem, "column", self.roles.titles))
        if not has_answer:
            raise InvalidInput(f"No row has an answer that can be read.{fault or ''}")
        if question := self.roster.finish():
            raise self._or_another_puzzle(question)

    def other_puzzles(self) -> list[Puzzle]:
        """Those whose columns the file has. Looking at plug-ins would start a process for each."""
        titles = self.roles.titles if self.roles else ()
        others = (other for other in registry.BUILTIN.values() if other.id != self.puzzle.id)
        return [other for other in others if not RoleFinder(other).roles(titles).lacking]

    def close(self) -> None:
        self.reader.close()

    def _or_another_puzzle(self, question: ChoiceNeeded) -> ChoiceNeeded:
        """A puzzle that has a role for more of the columns may be the one that was meant."""
        assert self.roles
        least = 0 if self.roles.lacking else len(self.puzzle.space.names) + 1
        if ids := [other.id for other in self.other_puzzles() if len(other.space.names) >= least]:
            question.offer_puzzles(ids)
        return question


def refusal_of(error: InvalidInput) -> Refusal:
    if not isinstance(error, ChoiceNeeded):
        return Refusal(message=str(error))
    return Refusal(
        message=error.problem, field=error.field, options=error.options, suggested=error.suggested
    )
