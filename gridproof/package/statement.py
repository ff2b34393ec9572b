"""A first draft of a problem's statement, and its `problem.yaml`."""

import uuid

from gridproof.puzzle import Puzzle
from gridproof.space import Domain

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "×": r"$\times$"}
    | {"<": "$<$", ">": "$>$", "≤": r"$\le$", "≥": r"$\ge$"}
)

_STATEMENT = r"""\problemname{%(title)s}

%% A draft from the puzzle's rules. Edit it: gridproof package keeps your version.

%(rules)s

\section*{Input}

%(input)s
The limits are %(limits)s.

\section*{Output}

%(output)s
If there are several valid answers, any of them is accepted.
"""
_PLAIN_OUTPUT = (
    r"Print the numbers of the answer, with spaces or commas between them, and in braces if you "
    r"like. If there is no answer, print \texttt{\{ \}}."
)


def statement(domain: Domain) -> str:
    puzzle = domain.puzzle
    names = ", ".join(f"${name.translate(_LATEX)}$" for name in puzzle.parameters)
    sides = {"R": domain.rows, "C": domain.cols} if "R" in puzzle.parameters else {"N": domain.rows}
    limits = [rf"${side[0]} \le {name} \le {side[-1]}$" for name, side in sides.items()]
    own_input = f"Each case gives {names}, laid out as in the samples."
    own_output = "Print an answer for each case, laid out as in the samples."
    return _STATEMENT % {
        "title": _title(puzzle),
        "rules": puzzle.rules.translate(_LATEX),
        "input": own_input if puzzle.read_input else f"One line with {names}.",
        "limits": " and ".join(limits),
        "output": own_output if puzzle.read_output else _PLAIN_OUTPUT,
    }


def settings(puzzle: Puzzle) -> str:
    identity = uuid.uuid5(uuid.NAMESPACE_OID, f"gridproof {puzzle.id} {puzzle.rules}")
    return f'name: "{_title(puzzle)}"\nuuid: {identity}\nlicense: unknown\nvalidation: custom\n'


def _title(puzzle: Puzzle) -> str:
    return " ".join(word.capitalize() for word in puzzle.id.split("-") if word)
