"""A first draft of a problem's statement, with every parameter's bounds."""

import ast
import re
from collections.abc import Iterator, Sequence

from gridproof.domain import Domain
from gridproof.judge.formats import Format, is_claim
from gridproof.package.jury import Test
from gridproof.package.scripts import puzzle_sources
from gridproof.puzzle import Answer, Impossible, Puzzle
from gridproof.space import Bounds, Params, Run, Where
from gridproof.space.grid import SIZE_AND_START
from gridproof.space.values import narrowed

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "×": r"$\times$"}
    | {"<": "$<$", ">": "$>$", "≤": r"$\le$", "≥": r"$\ge$"}
)

#: Python's notation and LaTeX's, in the order in which they are replaced.
_NOTATION = {
    r" (\||\^|<<|>>) ": "?",  # These work on bits, and would read as something else.
    r" \*\* (\w+)": r"^{\1}",
    r"\babs\(([^()]*)\)": r"|\1|",
    r"\b(?:math\.)?(gcd|min|max)\(": r"\\\1(",
    r" \* ": r" \\cdot ",
    " % ": r" \\bmod ",
    "<=": r"\\le",
    ">=": r"\\ge",
    "!=": r"\\ne",
    "==": "=",
    " (and|or) ": r"$ \1 $",
}
_UNSTATED = r"\textbf{To do: say %s.}"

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


def statement(domain: Domain, tests: Sequence[Test]) -> str:
    puzzle = domain.puzzle
    bounds = puzzle.apply(_bounds, domain.where, domain.runs())
    limits = [_limit(puzzle, name, bounds[name]) for name in puzzle.space.names]
    return _STATEMENT % {
        "title": title(puzzle),
        "rules": puzzle.rules.translate(_LATEX),
        "input": _input(puzzle),
        "limits": "\n".join(rf"\item {limit}" for limit in [*limits, *_conditions(puzzle)]),
        "output": "\n".join(_output(puzzle, tests)),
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


def _output(puzzle: Puzzle, tests: Sequence[Test]) -> Iterator[str]:
    """It speaks only of the kinds of answer that the tests have."""
    layout, read = puzzle.layout, Format(puzzle).read_output

    def answers() -> Iterator[Answer | Impossible]:
        return (answer for test in tests for answer in read(test.answer, test.cases))

    if puzzle.read_output:
        yield "Print an answer for each case, laid out as in the samples."
    else:
        if layout and layout.prefix:
            counting = ", where \\texttt{x} counts the cases from 1" * ("{}" in layout.prefix)
            prefix = _code(layout.prefix.replace("{}", "x").strip())
            yield f"Begin each case with {prefix}{counting}."
            if any(isinstance(answer, str) and "\n" in answer for answer in answers()):
                yield "An answer of several lines begins on the line after that."
        elif layout and layout.cases:
            yield "Print one line for each case."
        yield "Print the answer." if puzzle.text else "Print the answer's numbers, with spaces."
        if any(map(is_claim, answers())):
            yield f"If there is no answer, print {_code(puzzle.impossible_word or '{ }')}."
    best = "best" if puzzle.objective else "valid"
    yield f"If there are several {best} answers, any of them is accepted."


def _bounds(puzzle: Puzzle, where: Where, runs: list[Run]) -> dict[str, Bounds]:
    """How far each parameter reaches, whatever the earlier ones are."""
    space, found = puzzle.space, dict[str, Bounds]()
    for run in runs:
        earlier: Params = {}
        for name, value in space.instance_at(run.address()).items():
            values = space.values(earlier, where)
            lowest, highest = found.get(name, (value, value))
            found[name] = min(lowest, values[0]), max(highest, values[-1])
            earlier[name] = value
    return found


def _limit(puzzle: Puzzle, name: str, bounds: Bounds) -> str:
    space, variable = puzzle.space, _variable(name)
    values = narrowed(space.fixed.get(name, ()), bounds)
    if values and isinstance(values, tuple):
        return f"{variable} is one of {', '.join(f'${_number(value)}$' for value in values)}"
    steps = f", in steps of {values.step}" if isinstance(values, range) and values.step > 1 else ""
    return rf"${_number(bounds[0])} \le {variable.strip('$')} \le {_number(bounds[1])}${steps}"


def _conditions(puzzle: Puzzle) -> list[str]:
    """What ties the parameters together. Only the puzzle's code says that, so it is translated."""
    space, names = puzzle.space, puzzle.space.names
    if names == SIZE_AND_START and not puzzle.ranges:
        return ["$r0 < R$ and $c0 < C$"]
    sources, target = puzzle_sources(puzzle)
    module = ast.parse(sources.get(target.partition(":")[0], ""))
    named = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}

    def returned(function: ast.expr) -> ast.expr | None:
        """The expression that a function returns, if that is all that it does."""
        match named.get(function.id) if isinstance(function, ast.Name) else function:
            case ast.Lambda(body=value) | ast.FunctionDef(body=[ast.Return(value=value)]):
                return value
        return None

    stated: dict[object, str | None] = {}
    calls = [node for node in ast.walk(module) if isinstance(node, ast.Call)]
    puzzles = [call for call in calls if ast.unparse(call.func).endswith("Puzzle")]
    # Of several puzzles in one module, the source does not tell which one this is.
    for keyword in puzzles[0].keywords if len(puzzles) == 1 else ():
        match keyword.arg, returned(keyword.value) or keyword.value:
            case "allowed", condition:
                parts = condition.values if isinstance(condition, ast.BoolOp) else [condition]
                if all(isinstance(part, ast.Compare) for part in parts):
                    stated["allowed"] = _formula(ast.unparse(condition), names)
            case "parameters" | "ranges", ast.Dict() as given:
                for key, values in zip(given.keys, given.values, strict=True):
                    name = getattr(key, "value", None)
                    stated[name] = _within(name, returned(values) or values, names)
    dependent = [name for name in names if name not in {*space.fixed, *space.standard}]
    needed = {name: f"what else bounds {_variable(name)}" for name in dependent}
    if puzzle.allowed:
        needed["allowed"] = "which combinations occur"
    return [stated.get(key) or _UNSTATED % words for key, words in needed.items()]


def _within(name: object, values: ast.expr, names: Sequence[str]) -> str | None:
    """A call of `range` as a chain of inequalities."""
    match values:
        case ast.Call(func=ast.Name(id="range"), args=arguments):
            low, stop, *step = ["0"] * (len(arguments) == 1) + list(map(ast.unparse, arguments))
            high = f"<= {stop[:-4]}" if stop.endswith(" + 1") else f"< {stop}"
            parts = [_formula(part, names) for part in (f"{low} <= {name} {high}", *step)]
            if all(parts) and all(map(str.isdigit, step)):
                return ", in steps of ".join(map(str, parts))
    return None


def _formula(python: str, names: Sequence[str]) -> str | None:
    """An expression in LaTeX, unless it has more than plain arithmetic on the parameters."""
    for pattern, latex in _NOTATION.items():
        python = re.sub(pattern, latex, python)
    words = re.findall(r"(?<![\\\w])[A-Za-z]\w*|[^-+<>=|^{}(),$\\\w ]", python)
    return f"${python}$".replace("_", r"\_") if set(words) <= {*names, "and", "or"} else None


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
