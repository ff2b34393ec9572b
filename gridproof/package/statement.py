"""A first draft of a problem's statement, with every parameter's bounds."""

import ast
import re
from collections.abc import Iterator

from gridproof.domain import Domain
from gridproof.package.cases import ends
from gridproof.package.scripts import puzzle_sources
from gridproof.puzzle import Puzzle
from gridproof.space import Bounds, Run, Where
from gridproof.space.grid import SIZE_AND_START
from gridproof.space.values import narrowed

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "×": r"$\times$"}
    | {"<": "$<$", ">": "$>$", "≤": r"$\le$", "≥": r"$\ge$"}
)

_STATEMENT = r"""\problemname{%(title)s}

%% This is a draft from the puzzle's rules. Edit it: gridproof package keeps your version.

%(rules)s

\section*{Input}

%(input)s
\begin{itemize}
%(limits)s
\end{itemize}

\section*{Output}

%(output)s
"""


def title(puzzle: Puzzle) -> str:
    return " ".join(word.capitalize() for word in puzzle.id.split("-") if word)


def statement(domain: Domain) -> str:
    puzzle = domain.puzzle
    bounds = puzzle.apply(_bounds, domain.where, domain.runs())
    limits = [_limit(puzzle, name, bounds[name]) for name in puzzle.space.names]
    return _STATEMENT % {
        "title": title(puzzle),
        "rules": puzzle.rules.translate(_LATEX),
        "input": _input(puzzle),
        "limits": "\n".join(rf"\item {limit}" for limit in [*limits, *_conditions(puzzle)]),
        "output": "\n".join(_output(puzzle)),
    }


def _input(puzzle: Puzzle) -> str:
    names = ", ".join(map(_variable, puzzle.space.names))
    if puzzle.layout and puzzle.layout.cases:
        return (
            f"The first line has the number of cases, from 1 to {puzzle.layout.cases}. "
            f"Each case is one line with {names}."
        )
    if puzzle.read_input:
        return f"Each case gives {names}, laid out as in the samples."
    return f"The input is one line with {names}."


def _output(puzzle: Puzzle) -> Iterator[str]:
    layout = puzzle.layout
    if puzzle.read_output:
        yield "Print an answer for each case, laid out as in the samples."
    else:
        if layout and layout.prefix:
            counting = ", where \\texttt{x} counts the cases from 1" * ("{}" in layout.prefix)
            yield f"Begin each case with {_code(layout.prefix.replace('{}', 'x'))}{counting}."
        elif layout and layout.cases:
            yield "Print one line for each case."
        yield "Print the answer." if puzzle.text else "Print the answer's numbers, with spaces."
        yield f"If there is no answer, print {_code(puzzle.impossible_word or '{ }')}."
    best = "best" if puzzle.objective else "valid"
    yield f"If there are several {best} answers, any of them is accepted."


def _bounds(puzzle: Puzzle, where: Where, runs: list[Run]) -> dict[str, Bounds]:
    """How far each parameter reaches, whatever the earlier ones are."""
    space, found = puzzle.space, dict[str, Bounds]()
    for run in runs:
        for name, low, high in ends(space, where, space.instance(run.group, run.start)):
            lowest, highest = found.get(name, (low, high))
            found[name] = min(lowest, low), max(highest, high)
    return found


def _limit(puzzle: Puzzle, name: str, bounds: Bounds) -> str:
    space, variable = puzzle.space, _variable(name)
    values = narrowed(space.fixed.get(name, ()), bounds)
    if values and isinstance(values, tuple):
        return f"{variable} is one of {', '.join(f'${_number(value)}$' for value in values)}"
    steps = f", in steps of {values.step}" if isinstance(values, range) and values.step > 1 else ""
    return rf"${_number(bounds[0])} \le {variable.strip('$')} \le {_number(bounds[1])}${steps}"


def _conditions(puzzle: Puzzle) -> Iterator[str]:
    """What ties the parameters together. Only the puzzle's code says that, so it is quoted."""
    if puzzle.space.names == SIZE_AND_START and not puzzle.ranges:
        yield "$r0 < R$ and $c0 < C$"
    sources, target = puzzle_sources(puzzle)
    module = ast.parse(sources.get(target.partition(":")[0], ""))
    named = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}

    def returned(function: ast.expr) -> ast.expr | None:
        """The expression that a function returns, if that is all that it does."""
        if isinstance(function, ast.Lambda):
            return function.body
        if not (isinstance(function, ast.Name) and function.id in named):
            return None
        match [line for line in named[function.id].body if not isinstance(line, ast.Expr)]:
            case [ast.Return(value=value)]:
                return value
        return ast.Name(f"{function.id}({ast.unparse(named[function.id].args)})")

    for node in ast.walk(module):
        match node:
            case ast.keyword(arg="allowed", value=value) if condition := returned(value):
                yield _code(ast.unparse(condition))
            case ast.keyword(arg="parameters", value=ast.Dict(keys=names, values=values)):
                yield from _memberships(names, [returned(value) for value in values])
            case ast.keyword(arg="ranges", value=value):
                if isinstance(ranges := returned(value), ast.Dict):
                    yield from _memberships(ranges.keys, [*ranges.values])


def _memberships(names: list[ast.expr | None], values: list[ast.expr | None]) -> Iterator[str]:
    for name, among in zip(names, values, strict=True):
        if isinstance(name, ast.Constant) and among:
            yield _code(f"{name.value!s} in {ast.unparse(among)}")


def _number(number: int) -> str:
    """A round number is written with a power of ten."""
    if round_number := re.fullmatch("(-?)([1-9])(0{5,})", str(number)):
        sign, digit, zeros = round_number.groups()
        return sign + (digit + r" \cdot ") * (digit != "1") + f"10^{{{len(zeros)}}}"
    return str(number)


def _variable(name: str) -> str:
    return f"${name.translate(_LATEX)}$"


def _code(text: str) -> str:
    return rf"\texttt{{{text.translate(_LATEX)}}}"
