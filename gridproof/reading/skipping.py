"""Recognise the rows that people add to a table: units below the header, totals at the end.

A skipped row cannot fail, so each rule asks for more than a student's broken row would show.
"""

import re

from gridproof.reading.columns import ANSWER
from gridproof.reading.rows import Row, SkipReason

_UNIT = re.compile(
    r"[(\[][^\W\d].*[)\]]|:?-+:?|(?:no\. of |number of )?(?:rows?|col(?:umn)?s?|cells?|moves?)"
    r"|units?|int(?:eger)?s?|numbers?|count|index|text|str(?:ing)?|list",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"(?:(?:grand |sub-?|class )?totals?|sum|count|average|avg|mean|summe|gesamt"
    r"|points possible):?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[0-9]{1,15}(?:[.,][0-9]{1,20})?")


class Skipper:
    """Watches the rows under one header."""

    def __init__(self, parameters: tuple[str, ...]) -> None:
        self._sums = dict.fromkeys(parameters, 0.0)
        self._rows = 0
        self._students: set[str] = set()
        """Those whose name reads like the label of a totals row."""

    def reason_to_skip(self, row: Row) -> SkipReason | None:
        values = [(row.get(name) or "").strip() for name in self._sums]
        label = next(filter(None, map(str.strip, row.cells)), "")[:100]
        if not row.fault:
            if label.startswith("#") and not any(map(str.strip, row.cells[1:])):
                return "comment"
            if not self._rows and self._is_units(row, values):
                return "units"
            if _TOTAL.fullmatch(label):
                if label not in self._students and self._is_totals(row, label, values):
                    return "totals"
                self._students.add(label)
        self._rows += 1
        for name, value in zip(self._sums, values, strict=True):
            self._sums[name] += _number(value) or 0
        return None

    def _is_units(self, row: Row, values: list[str]) -> bool:
        others = [row.get(ANSWER) or "", *map(row.cell, row.layout.names)]
        filled = filter(None, map(str.strip, values + others))
        return any(values) and all(_UNIT.fullmatch(text) for text in filled)

    def _is_totals(self, row: Row, label: str, values: list[str]) -> bool:
        """Its numbers must be the sums, means or counts of the rows above."""
        answer = (row.get(ANSWER) or "").strip()
        is_figure = _number(answer) is not None and (self._rows > 1 or not all(values))
        return (answer in ("", label) or is_figure) and all(
            value in ("", label) or self._sums_up(value, total)
            for value, total in zip(values, self._sums.values(), strict=True)
        )

    def _sums_up(self, value: str, total: float) -> bool:
        number = _number(value)
        if number is None or not self._rows:
            return False
        rounding = 0 if value.isdigit() else 0.051
        return number in (total, self._rows) or abs(number - total / self._rows) <= rounding


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
