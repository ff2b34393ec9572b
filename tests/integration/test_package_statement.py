"""The draft of a package's statement."""

import re

import pytest

from gridproof import registry
from gridproof.domain import Domain
from gridproof.package.jury import Test as Case
from gridproof.package.jury import jury_output
from gridproof.package.statement import statement
from tests.support.plugins import TERMS, lamps, pairs


def limits(domain):
    tests = [Case("", [case := domain.example()], "", jury_output(domain.puzzle, [case]))]
    return re.findall(r"\\item (.*)", statement(domain, tests))


def test_the_statement_gives_every_parameters_bounds(domain_of, monkeypatch):
    assert limits(Domain.select(registry.get("lilypads"), {"R": (2, 5)})) == [
        *(r"$2 \le R \le 5$", r"$1 \le C \le 50$", r"$0 \le r0 \le 4$", r"$0 \le c0 \le 49$"),
        "$r0 < R$ and $c0 < C$",
    ]
    assert limits(domain_of(TERMS, {"N": (-(10**100), 7)})) == [
        *(r"$-10^{100} \le N \le 7$", r"$2 \le K \le 10^{100}$"),
        r"$2 \le K \le \max(|N|, 8)$, in steps of $2$",
        r"$|N| \le 20 \cdot K$",
    ]
    assert limits(Domain.standard(lamps(monkeypatch))) == [
        *(r"$1 \le N \le 20$", r"$1 \le K \le 400$", r"$1 \le K \le N \cdot N$"),
    ]


@pytest.mark.parametrize(
    ("python", "latex"),
    [
        ("A != 0 and (A + B) % 2 == 0", r"$A \ne 0$ and $(A + B) \bmod 2 = 0$"),
        ("A**2 >= B", r"$A^{2} \ge B$"),
        *((python, None) for python in ("A ^ B < 5", "A // 2 < B", "A % 2", "pow(A, 2, 7) == B")),
    ],
)
def test_the_statement_has_a_condition_as_a_formula_or_asks_for_it(domain_of, python, latex):
    domain = domain_of(pairs("range(9)", f"allowed=lambda A, B: {python}"))
    assert limits(domain)[2:] == [latex or r"\textbf{To do: say which combinations occur.}"]


def test_the_statement_takes_no_condition_from_another_puzzle(domain_of):
    text = pairs("range(9)", "allowed=lambda A, B: A <= B")
    other = text.replace("PUZZLE", "OTHER").replace("pairs", "other").replace("<=", ">")
    assert limits(domain_of(text + other))[2:] == [r"\textbf{To do: say which combinations occur.}"]


def test_the_statement_speaks_only_of_answers_that_occur(domain_of):
    def words(answer):
        test = Case("", [{"N": 4, "K": 2}], "", f"Case #1: {answer}\n")
        return re.findall(r"no answer, print \\texttt{NO}|several lines", statement(domain, [test]))

    domain = domain_of(TERMS, {"N": (1, 4)})
    assert (words("2 2"), words("2\n2")) == ([], ["several lines"])
    assert words("NO") == [r"no answer, print \texttt{NO}"]
