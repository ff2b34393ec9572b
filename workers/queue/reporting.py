"""A job's report, at any point in its life, from the findings committed so far."""

import time

from db.errors import Conflict
from db.jobs import JobRow
from gridproof.engine.sweeping import SEARCH_CELLS
from gridproof.findings.grade_report import GradeReport
from gridproof.findings.reports import Timings
from gridproof.findings.sweep_report import Report
from workers.kinds.sweep.tally import Tally


def report_of(job: JobRow) -> Report | GradeReport:
    identity = {"job": job.id, "kind": job.kind, "puzzle": job.puzzle}
    if job.kind == "grade":
        if job.findings is None:
            raise Conflict(
                f"Job {job.id} is {job.state} and has no grades. {job.error or ''}".strip()
            )
        timings = _timings(job, job.findings["seconds"])
        return GradeReport.model_validate(job.findings | identity | {"timings": timings})

    empty = Tally(job.solver_version, job.validator_version)
    tally = Tally.from_json(job.findings) if job.findings else empty
    return Report.model_validate(
        tally.to_json()
        | identity
        | {
            "verdict": tally.verdict(job.total),
            "expected": job.total,
            "missing": tally.missing(job.total),
            "timings": _timings(job, tally.seconds),
            "checks": _checks(tally),
        }
    )


def _timings(job: JobRow, worker_seconds: float) -> Timings:
    end = job.finished_at or time.time()
    start = job.started_at or end
    return Timings(
        queued_seconds=round(max(0, start - job.created_at), 3),
        running_seconds=round(max(0, end - start), 3),
        worker_seconds=round(worker_seconds, 3),
    )


def _checks(tally: Tally) -> list[str]:
    sentences = (
        (tally.steps, "moves were replayed by this job, from the bytes that are stored."),
        (
            tally.reused,
            "results were verified earlier by the same versions; checksums still match.",
        ),
        (tally.impossible, "impossible grids have a certificate, checked against the grid."),
        (tally.searched, f"instances of up to {SEARCH_CELLS} cells agree with a complete search."),
        (tally.unproven, "claims of impossibility have no proof, and are not served."),
    )
    return [f"{count:,} {sentence}" for count, sentence in sentences if count]
