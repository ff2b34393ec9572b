"""The same tasks, solutions and referee as in a local judging, with shards in place of threads."""

import time
from contextlib import closing
from functools import partial
from typing import Any

from db.queue import files, jobs
from db.queue.jobs import JobRow, Shard
from gridproof import registry
from gridproof.findings.judge_report import JudgeJobReport
from gridproof.judge.findings import JudgeFindings
from gridproof.judge.judging import as_argument, findings_of_build, findings_of_unusable
from gridproof.judge.limits import Fault
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import Plan, Scope
from gridproof.judge.referee import Referee
from gridproof.judge.solutions import Solution, solution_for
from gridproof.judge.submissions import Submission
from gridproof.settings import Settings
from gridproof.space import Portion
from workers.kinds.base import Attempt, Kind, Order, Outcome, Request, shards_for
from workers.kinds.judge.builds import built
from workers.kinds.queues import SANDBOX_QUEUE, Queue

_LEAST_SHARDS = 16
_TASKS_PER_SHARD = 16  # That is about one turn of a quick C++ class.
# A shard gives way to other jobs between two tasks if it can, since a task may be one input.
_TURN_SECONDS, _LONGEST_TURN_SECONDS = 1, 3


class JudgeRequest(JudgeOptions, Request):
    filename: str
    scope: Scope | None = None
    """It is missing only from jobs that release 1.1.0 had not begun."""


class Judge(Kind[JudgeRequest, JudgeFindings]):
    request_model = JudgeRequest
    findings_model = JudgeFindings
    is_private = True

    def queue(self, puzzle_id: str) -> Queue:
        return SANDBOX_QUEUE

    def prepare(self, order: Order[JudgeRequest]) -> JudgeRequest:
        plan = _plan(order)
        plan.require_within(order.settings.max_steps)
        return order.request.model_copy(update={"scope": plan.scope})

    def describe(self, job: JobRow) -> dict[str, Any]:
        request = JudgeRequest(**job.request)
        sampled = request.scope.sampled if request.scope else bool(request.quick or request.case)
        return super().describe(job) | {"sampled": sampled}

    def plan(self, order: Order[JudgeRequest]) -> list[Shard]:
        """Shards are made of whole tasks, smallest first."""
        plan = _plan(order)
        todo = plan.tasks(plan.runs, plan.cost)
        step = max(1, min(_TASKS_PER_SHARD, len(todo) // _LEAST_SHARDS))
        return shards_for(
            _joined(todo[start : start + step]) for start in range(0, len(todo), step)
        )

    def run(self, attempt: Attempt[JudgeRequest]) -> Outcome[JudgeFindings]:
        request, plan, referee = attempt.request, _plan(attempt), Referee(attempt.puzzle)
        upload = b"".join(files.stream(attempt.database, attempt.claim.job_id, "upload"))
        submission = Submission.of(request.filename, upload)
        try:
            build = built(submission, plan.puzzle, request.limits, attempt.checkpoint)
        except Fault as fault:
            return Outcome(
                findings_of_unusable(plan, fault), split=attempt.split(0), skip_later=True
            )
        referee.use_kernels(on_compile=lambda _: None)
        found = findings_of_build(build)
        with closing(solution_for(build, plan, referee)) as solution:
            _take_turn(attempt, plan, solution, found)
            if found.rejected and plan.domain.sampled and _is_smallest_so_far(found, attempt):
                solution.shrink(found.failures.entries[0])
        stops = bool(found.rejected) and not request.keep_going
        return Outcome(found, split=attempt.split(found.judged), skip_later=stops)

    def report(
        self, job: JobRow, findings: JudgeFindings, common: dict[str, Any]
    ) -> JudgeJobReport:
        request = JudgeRequest(**job.request)
        if (scope := request.scope) is None:
            scope = Plan(request.domain(registry.get(job.puzzle), Settings.load()), request).scope
        reproduce = partial(request.command_line, job.puzzle, [as_argument(request.filename)])
        fields = findings.report_fields(scope, keep_going=request.keep_going, reproduce=reproduce)
        seconds = common["timings"].running_seconds
        return JudgeJobReport(**(common | fields), filename=request.filename, seconds=seconds)


def _plan(order: Order[JudgeRequest]) -> Plan:
    return Plan(order.request.domain(order.puzzle, order.settings), order.request)


def _joined(portions: list[Portion]) -> Portion:
    runs, instances, costs = zip(*portions, strict=True)
    return Portion([run for each in runs for run in each], sum(instances), sum(costs))


def _take_turn(
    attempt: Attempt[JudgeRequest], plan: Plan, solution: Solution, found: JudgeFindings
) -> None:
    """Judge the shard's first instances, until the time is up or a failure settles the job."""
    began = time.monotonic()
    for task in plan.tasks(attempt.portion.runs, attempt.claim.job.cost):
        with closing(solution.judge(task.runs)) as in_order:
            for findings in in_order:
                found.merge(findings)
                if found.rejected and not attempt.request.keep_going:
                    return
                if time.monotonic() - began > _LONGEST_TURN_SECONDS:
                    return
        if time.monotonic() - began > _TURN_SECONDS:
            return


def _is_smallest_so_far(found: JudgeFindings, attempt: Attempt[JudgeRequest]) -> bool:
    with attempt.database.read() as connection:
        stored = jobs.get(connection, attempt.claim.job_id, findings=True).findings
    known = JudgeFindings.from_json(stored).failures.ranked if stored else []
    return not known or found.failures.ranked[0][0] < known[0][0]
