"""Count blocks into a sweep's findings, and make its report of those."""

import hashlib
from typing import Any

from db.block_format import Block
from gridproof.findings.findings import Findings
from gridproof.findings.sweep_report import Report

_CHECKS = {
    "steps": "moves were replayed by this job, from the bytes that are stored.",
    "reused": "results were verified earlier by the same versions; checksums still match.",
    "impossible": "impossible grids have a certificate, checked against the grid.",
    "searched": "instances of up to 16 cells agree with a complete search.",
    "unproven": "claims of impossibility have no proof, and are not served.",
}


def count(findings: Findings, block: Block) -> None:
    """The digest is a sum, so that it does not depend on how the blocks were shared out."""
    findings.accepted += block.solved + block.impossible
    findings.rejected += block.failed
    findings.unproven += block.unproven
    named = f"{block.puzzle} {block.r} {block.c} {block.start} ".encode() + block.digest
    digest = int.from_bytes(hashlib.sha256(named).digest())
    findings.totals.update(impossible=block.impossible, searched=block.searched, digest=digest)


def of(findings: Findings, common: dict[str, Any]) -> Report:
    counts = {name: findings.totals[name] for name in _CHECKS} | {"unproven": findings.unproven}
    own = {
        "solved": findings.accepted - counts["impossible"],
        "failed": findings.rejected,
        "digest": f"{findings.totals['digest'] % 2**256:064x}",
        "checks": [f"{counts[name]:,} {check}" for name, check in _CHECKS.items() if counts[name]],
    }
    return Report.model_validate(common | counts | own)
