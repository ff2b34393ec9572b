"""A wrong answer for every rule. Each breaks that one rule and, as far as it can, no other."""

from typing import NamedTuple


class Wrong(NamedTuple):
    puzzle: str
    numbers: tuple  # R, C and perhaps r0, c0
    answer: list
    code: str
    step: int | None

    @property
    def params(self):
        return dict(zip(("R", "C", "r0", "c0"), self.numbers, strict=False))


COINS, CLICKS, PADS = "collect-all-coins", "click-on-all", "lilypads"

WRONG_ANSWERS = [
    Wrong(COINS, (1, 3), [0, 1], "wrong_length", None),
    Wrong(COINS, (1, 3), [0, 1, 2, 0], "wrong_length", None),
    Wrong(COINS, (1, 3), [0, 1, 3], "out_of_range", 2),
    Wrong(COINS, (1, 3), [0, 1, -1], "out_of_range", 2),
    Wrong(COINS, (1, 3), [0, 1, 2**64 + 2], "out_of_range", 2),
    Wrong(COINS, (1, 3), [0, 1, 1], "repeated_cell", 2),
    Wrong(COINS, (1, 3), [0, 2, 1], "not_heads", 1),
    Wrong(COINS, (2, 2), [0, 1, 2, 3], "not_heads", 3),
    Wrong(CLICKS, (1, 4), [0, 1, 0, 3, 0, 0], "wrong_length", None),
    Wrong(CLICKS, (1, 4), [0, 1, 0, 3, 0, 0, 0, 2, 0], "wrong_length", None),
    Wrong(CLICKS, (1, 4), [0, 1, 0, 3, 0, 0, 0, 4], "out_of_range", 3),
    Wrong(CLICKS, (1, 4), [0, 1, 0, 3, 0, 0, 1, 2], "out_of_range", 3),
    Wrong(CLICKS, (1, 4), [0, 1, 0, 3, 0, 0, 0, -2], "out_of_range", 3),
    Wrong(CLICKS, (1, 4), [0, 1, 0, 3, 0, 0, 0, 3], "repeated_cell", 3),
    Wrong(CLICKS, (1, 4), [0, 0, 0, 2, 0, 1, 0, 3], "adjacent_click", 2),
    Wrong(CLICKS, (4, 1), [0, 0, 2, 0, 1, 0, 3, 0], "adjacent_click", 2),
    Wrong(CLICKS, (2, 4), [0, 1, 0, 3, 1, 1, 1, 3, 0, 2, 0, 0, 1, 2, 1, 0], "adjacent_click", 4),
    Wrong(PADS, (1, 3, 0, 1), [0, 1, 0, 0], "wrong_length", None),
    Wrong(PADS, (1, 3, 0, 1), [0, 1, 0, 0, 0, 2, 0, 1], "wrong_length", None),
    Wrong(PADS, (1, 3, 0, 1), [0, 1, 0, 0, 0, 3], "out_of_range", 2),
    Wrong(PADS, (3, 1, 1, 0), [1, 0, 0, 0, 3, 0], "out_of_range", 2),
    Wrong(PADS, (2, 1, 0, 0), [0, 0, 0, 1], "out_of_range", 1),  # numbered like cell (1, 0)
    Wrong(PADS, (1, 3, 0, 1), [0, 1, 0, 0, 0, 258], "out_of_range", 2),  # 2 in a byte
    Wrong(PADS, (1, 3, 0, 1), [0, 0, 0, 2, 0, 1], "wrong_start", 0),
    Wrong(PADS, (3, 1, 1, 0), [0, 0, 2, 0, 1, 0], "wrong_start", 0),
    Wrong(PADS, (1, 3, 0, 1), [0, 1, 0, 0, 0, 1], "repeated_cell", 2),
    Wrong(PADS, (1, 2, 0, 1), [0, 1, 0, 1], "repeated_cell", 1),
    Wrong(PADS, (2, 2, 0, 0), [0, 0, 0, 1, 1, 0, 1, 1], "not_straight", 2),
    Wrong(PADS, (2, 3, 0, 0), [0, 0, 1, 1, 0, 1, 0, 2, 1, 2, 1, 0], "not_straight", 1),
    Wrong(PADS, (1, 3, 0, 0), [0, 0, 0, 1, 0, 2], "same_direction", 2),
    Wrong(PADS, (1, 3, 0, 2), [0, 2, 0, 1, 0, 0], "same_direction", 2),
    Wrong(PADS, (3, 1, 0, 0), [0, 0, 1, 0, 2, 0], "same_direction", 2),
    Wrong(PADS, (3, 1, 2, 0), [2, 0, 1, 0, 0, 0], "same_direction", 2),
]
