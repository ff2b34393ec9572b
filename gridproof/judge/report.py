"""Add up a judging's findings, and turn them into the fields of its report."""

from collections import Counter
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from gridproof.findings.untyped import Findings
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import price
from gridproof.space import Domain, Run

# The rejections on each size are totals, under keys such as "size 3 4".
_SIZE = "size"


def totals(standard: Domain, run: Run, count: int, *, rejected: bool = False) -> Counter[str]:
    """What so many judged instances of one size add to a judging's totals."""
    counted = Counter(judged=count, cost=count * price(run))
    counted["standard"] = count * standard.has_size(run.R, run.C)
    if rejected:
        counted[f"{_SIZE} {run.R} {run.C}"] = count
    return counted


def domain_sizes(requested: Domain) -> dict[str, int]:
    """The details that a report's coverage is measured against."""
    standard = Domain.standard(requested.puzzle)
    return {"requested": requested.instances, "standard": standard.instances}


def merge(findings: Findings, more: Findings) -> None:
    timed = [each.details["slowest"] for each in (findings, more) if "slowest" in each.details]
    findings.merge(more)
    if timed:
        findings.details["slowest"] = max(timed, key=itemgetter("seconds"))


def keep_smallest_failure(findings: Findings) -> None:
    """Forget the larger failures that workers found before they heard of the smallest."""
    if failures := findings.listed("failures"):
        for larger in failures[1:]:
            findings.totals.subtract(larger.get("totals", {}))
        del failures[1:]
        findings.rejected, findings.reasons = 1, Counter([failures[0]["code"]])


def fields(
    findings: Findings, puzzle_id: str, options: JudgeOptions, solution: Sequence[str]
) -> dict[str, Any]:
    """All of a JudgeReport but `seconds`. `solution` is how the command line names it."""
    summary = findings.summary()
    for entry in summary["failures"]:
        case = None if entry.get("needs_other_cases") else entry["params"]
        entry["reproduce"] = options.command_line(puzzle_id, solution, case)
    sizes = [
        (*map(int, key.split()[1:]), count)
        for key, count in findings.totals.items()
        if key.startswith(_SIZE) and count
    ]
    return {
        **findings.details,
        **summary,
        "puzzle": puzzle_id,
        "sampled": options.is_sample,
        "coverage": {
            "judged": findings.totals["judged"],
            "requested": findings.details["requested"],
            "standard_judged": findings.totals["standard"],
            "standard": findings.details["standard"],
        },
        "failing_sizes": [
            {"R": R, "C": C, "rejected": count}
            for R, C, count in sorted(sizes, key=lambda size: (size[0] * size[1], size[0]))
        ],
    }
