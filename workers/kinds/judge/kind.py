"""The same tasks, solutions and referee as in a local judging, with shards in place of threads."""

import sys
import time
from contextlib import closing
from typing import Any

from db.queue import files
from db.queue.jobs import JobRow, Shard
from gridproof import registry
from gridproof.errors import LimitExceeded
from gridproof.findings.judge_report import JudgeJobReport
from gridproof.findings.untyped import Findings
from gridproof.judge import report, solutions
from gridproof.judge.driver import TURN_SECONDS
from gridproof.judge.limits import Fault
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import most_cost, tasks
from gridproof.judge.referee import Referee
from gridproof.judge.solutions import Solution
from gridproof.judge.sources import Source, as_argument
from gridproof.puzzle import Puzzle
from gridproof.space import Portion
from workers.kinds.base import Attempt, Kind, Order, Outcome, Request, shards_for
from workers.kinds.judge.builds import built
from workers.kinds.queues import SANDBOX_QUEUE, Queue

_LEAST_SHARDS = 16
_TASKS_PER_SHARD = 64  # about half a second of a quick C++ class
# A shard gives way between two tasks if it can, since the cases of a task may share a process.
_TURNS_WITHIN_A_TASK = 3


class JudgeRequest(Request, JudgeOptions):
    filename: str


class Judge(Kind[JudgeRequest]):
    request_model = JudgeRequest
    is_private = True

    def queue(self, puzzle_id: str) -> Queue:
        return SANDBOX_QUEUE

    def plan(self, order: Order[JudgeRequest]) -> list[Shard]:
        """Shards are made of whole tasks, smallest first."""
        request, puzzle, settings = order.request, order.puzzle, order.settings
        _require_within_limits(order)
        plan = request.plan(puzzle, settings.max_cells)
        todo = list(tasks(plan.runs, plan.cost, request.groups_cases(puzzle)))
        step = max(1, min(_TASKS_PER_SHARD, len(todo) // _LEAST_SHARDS))
        shards = [_joined(todo[start : start + step]) for start in range(0, len(todo), step)]
        return shards_for(shards)

    def run(self, attempt: Attempt[JudgeRequest]) -> Outcome:
        request, puzzle = attempt.request, attempt.puzzle
        upload = b"".join(files.stream(attempt.database, attempt.claim.job_id, "upload"))
        source, found = Source.of(request.filename, upload), Findings()
        referee = Referee(puzzle, request.counted)
        referee.use_kernels(on_compile=lambda _: None)
        try:
            as_class = request.calls_class(source, puzzle)
            build, workspace = built(source, puzzle, as_class, attempt.checkpoint)
            found.merge(solutions.built(build))
            solution = solutions.load(build, referee, request, workspace)
        except Fault as fault:
            found.merge(solutions.unusable(fault))
            return Outcome(found, split=attempt.split(0), skip_later=True)
        with closing(solution):
            _take_turn(attempt, solution, found)
        stops = bool(found.rejected) and not request.keep_going
        judged = found.totals["judged"]
        return Outcome(found, split=attempt.split(judged) if judged else None, skip_later=stops)

    def merge(self, order: Order[JudgeRequest], findings: Findings, more: Findings) -> None:
        report.merge(findings, more)
        unusable = all(failure["params"] is None for failure in findings.listed("failures"))
        if unusable or not order.request.keep_going:
            report.keep_smallest_failure(findings)
        if "requested" not in findings.details:  # The report must outlive a plug-in.
            findings.details |= _domain_sizes(order.request, order.puzzle)

    def report(self, job: JobRow, findings: Findings, common: dict[str, Any]) -> JudgeJobReport:
        request = JudgeRequest(**job.request)
        if "requested" not in findings.details:
            findings.details |= _domain_sizes(request, registry.get(job.puzzle))
        fields = report.fields(findings, job.puzzle, request, [as_argument(request.filename)])
        seconds = common["timings"].running_seconds
        return JudgeJobReport(**(common | fields), filename=request.filename, seconds=seconds)


def _require_within_limits(order: Order[JudgeRequest]) -> None:
    request, settings = order.request, order.settings
    domain = request.domain(order.puzzle, settings)
    if most_cost(domain) > settings.max_steps and not request.is_sample:
        limit = f"{settings.max_steps:,} steps (GRIDPROOF_MAX_STEPS)"
        raise LimitExceeded(f"This judging is past the limit of {limit}. Narrow R or C.", field="R")


def _domain_sizes(request: JudgeRequest, puzzle: Puzzle) -> dict[str, int]:
    return report.domain_sizes(request.requested(puzzle, max_cells=sys.maxsize))


def _joined(portions: list[Portion]) -> Portion:
    runs, instances, costs = zip(*portions, strict=True)
    return Portion([run for each in runs for run in each], sum(instances), sum(costs))


def _take_turn(attempt: Attempt[JudgeRequest], solution: Solution, found: Findings) -> None:
    """Judge the shard's first instances, until the time is up or a failure settles the job."""
    request, claim, began = attempt.request, attempt.claim, time.monotonic()
    for task in tasks(attempt.portion.runs, claim.job.cost, request.groups_cases(attempt.puzzle)):
        with closing(solution.judge(task.runs)) as in_order:
            for findings in in_order:
                report.merge(found, findings)
                if found.rejected and not request.keep_going:
                    return
                if time.monotonic() - began > _TURNS_WITHIN_A_TASK * TURN_SECONDS:
                    return
        if time.monotonic() - began > TURN_SECONDS:
            return
