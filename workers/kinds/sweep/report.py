"""Count blocks into a sweep's findings, and make its report of those."""

import hashlib
from typing import Any

from db.results.block_format import Block
from gridproof.findings.sweep_report import Report
from gridproof.findings.untyped import Findings
from gridproof.puzzle import Puzzle
from gridproof.space import Domain, Run, instance_at, smallest_first
from gridproof.verdict import Verdict
from workers.kinds.sweep.verification import Replay

_CHECKS = {
    "steps": "moves were replayed by this job, from the bytes that are stored.",
    "reused": "results were verified earlier by the same versions; checksums still match.",
    "impossible": "impossible grids have a certificate, checked against the grid.",
    "searched": "instances of up to 16 cells agree with a complete search.",
    "unproven": "claims of impossibility have no proof, and are not served.",
}
_WITH_OWN_SEARCH = {
    "impossible": "impossible grids have a certificate or a complete search that proves it.",
    "searched": "instances agree with the plug-in's complete search.",
}
_DAMAGED = "damaged"


def begin(puzzle: Puzzle) -> Findings:
    standard, own_search = Domain.standard(puzzle).instances, puzzle.search is not None
    return Findings(details={"standard_instances": standard, "own_search": own_search})


def count(findings: Findings, puzzle: Puzzle, block: Block) -> None:
    """The digest is a sum, so that it does not depend on how the blocks were shared out."""
    verified = block.solved + block.impossible
    findings.accepted += verified
    findings.rejected += block.failed
    findings.unproven += block.unproven
    named = f"{block.puzzle} {block.r} {block.c} {block.start} ".encode() + block.digest
    totals = findings.totals
    totals["digest"] += int.from_bytes(hashlib.sha256(named).digest())
    totals["impossible"] += block.impossible
    totals["searched"] += block.searched
    totals["standard"] += verified if block.r in puzzle.rows and block.c in puzzle.cols else 0


def count_one(findings: Findings, replay: Replay, i: int) -> None:
    run, contents = replay.run, replay.contents
    params = instance_at(replay.puzzle, run.R, run.C, run.start + i)
    verdict = contents.withheld.get(i, Verdict.accept())
    findings.record(params, verdict)
    findings.totals["steps"] += contents.batch.moves
    findings.totals["impossible"] += verdict.valid and i in contents.batch.claims
    findings.totals["standard"] += verdict.valid and params in Domain.standard(replay.puzzle)


def count_damage(findings: Findings, run: Run) -> None:
    findings.rejected += run.instances
    findings.totals[f"{_DAMAGED} {run.R} {run.C}"] += run.instances


def of(findings: Findings, common: dict[str, Any]) -> Report:
    totals = findings.totals
    counts = {name: totals[name] for name in _CHECKS} | {"unproven": findings.unproven}
    wording = _CHECKS | _WITH_OWN_SEARCH if findings.details.get("own_search") else _CHECKS
    checks = [f"{counts[name]:,} {check}" for name, check in wording.items() if counts[name]]
    sides = (name.split()[1:] for name in totals if name.startswith(_DAMAGED))
    own = {
        "solved": findings.accepted - counts["impossible"],
        "failed": findings.rejected,
        "digest": f"{totals['digest'] % 2**256:064x}",
        "checks": checks
        if findings.expected
        else ["There was nothing to check: nothing is stored."],
        "changed": totals["changed"],
        "changes": [entry["params"] for entry in findings.listed("changes")],
        "damaged": sorted(({"R": int(R), "C": int(C)} for R, C in sides), key=smallest_first),
        "standard_covered": totals["standard"] if findings.details else None,
    }
    return Report.model_validate(common | counts | own | findings.details)
