"""The same tasks, solutions and referee as in a local judging, with shards in place of threads."""

import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from db.queue import files, jobs
from db.queue.jobs import JobRow, Shard
from gridproof import registry
from gridproof.domain import Domain
from gridproof.findings.judge_findings import JudgeFindings, Scope
from gridproof.findings.judge_report import JudgeJobReport
from gridproof.judge import judging
from gridproof.judge.limits import Fault
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import Plan
from gridproof.judge.referee import Referee
from gridproof.judge.solutions import Solution, solution_for
from gridproof.judge.submissions import Submission
from gridproof.settings.model import Settings
from gridproof.space import Portion
from workers.kinds.base import Attempt, Kind, Order, Product, Request, shards_for
from workers.kinds.judge.builds import built
from workers.kinds.queues import SANDBOX_QUEUE, Queue

_LEAST_SHARDS = 16
_TASKS_PER_SHARD = 16  # That is about one turn of a quick C++ class.
_TURN_SECONDS = 2
_COUNTS = ("accepted", "unproven", "asserted", "fresh", "standard_unrejected")


class JudgeRequest(JudgeOptions, Request):
    filename: str
    scope: Scope | None = None
    """It is missing only from jobs that release 1.1.0 had not begun."""


@dataclass
class JobFindings(JudgeFindings):
    by_shard: dict[int, Counter[str]] = field(default_factory=dict)
    """What each shard has counted, in a job that stops at its first failure."""

    def up_to_failing_shard(self) -> "JobFindings":
        """Take back what later shards counted meanwhile, which a local judging never reaches."""
        later, has_failed = Counter[str](), False
        for _, counts in sorted(self.by_shard.items()):
            later.update(counts if has_failed else {})
            has_failed |= counts["rejected"] > 0
        return replace(self, **{name: getattr(self, name) - later[name] for name in _COUNTS})


class Judge(Kind[JudgeRequest, JobFindings]):
    request_model = JudgeRequest
    findings_model = JobFindings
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
        """Shards are made of whole tasks, smallest first.

        Where cases share an input, a shard is one task, so that its rest forms the same inputs.
        """
        plan = _plan(order)
        todo = plan.tasks(plan.runs, plan.cost)
        most = 1 if plan.takes_many else _TASKS_PER_SHARD
        step = max(1, min(most, len(todo) // _LEAST_SHARDS))
        return shards_for(
            _joined(todo[start : start + step]) for start in range(0, len(todo), step)
        )

    def run(self, attempt: Attempt[JudgeRequest]) -> Product[JobFindings]:
        request, plan, referee = attempt.request, _plan(attempt), Referee(attempt.puzzle)
        upload = b"".join(files.stream(attempt.database, attempt.claim.job_id, "upload"))
        submission = Submission.of(request.filename, upload, plan.puzzle, request.main)
        plan.require_suits(submission)
        found = JobFindings()
        try:
            build = built(submission, plan.puzzle, request.limits, attempt.checkpoint)
        except Fault as fault:
            found.merge(judging.findings_of_unusable(plan, fault, submission.main))
            return Product(found, split=attempt.split(0), skip_later=True)
        referee.use_kernels(on_compile=lambda _: None)
        found.merge(judging.findings_of_build(build, request.scope or plan.scope))
        with closing(solution_for(build, plan, referee)) as solution:
            _take_turn(attempt, plan, solution, found)
            if found.rejected and _is_smallest_so_far(found, attempt):
                solution.examine(found.failures.entries[0])
        stops = bool(found.rejected) and not request.keep_going
        if not request.keep_going:
            counts = {name: getattr(found, name) for name in (*_COUNTS, "rejected")}
            found.by_shard[attempt.claim.number] = +Counter(counts)
        return Product(found, split=attempt.split(found.judged), skip_later=stops)

    def merge(self, order: Order[JudgeRequest], findings: JobFindings, more: JobFindings) -> None:
        findings.merge(more)
        for number, counts in more.by_shard.items():
            findings.by_shard.setdefault(number, Counter()).update(counts)

    def report(self, job: JobRow, findings: JobFindings, common: dict[str, Any]) -> JudgeJobReport:
        request = JudgeRequest(**job.request)
        if (scope := request.scope) is None:
            scope = Plan(request.domain(registry.get(job.puzzle), Settings.load()), request).scope
        name, shown = judging.as_argument(request.filename), findings.up_to_failing_shard()
        fields = common | judging.report_fields(shown, scope, request, job.puzzle, name)
        seconds = common["timings"].running_seconds
        return JudgeJobReport(**fields, filename=request.filename, seconds=seconds)


def _plan(order: Order[JudgeRequest]) -> Plan:
    options = order.request.model_dump_json(include=set(JudgeOptions.model_fields))
    return _kept_plan(order.request.domain(order.puzzle, order.settings), options)


@lru_cache(maxsize=4)
def _kept_plan(domain: Domain, options: str) -> Plan:
    """A plan lists its whole range once, and every turn needs that for the spread."""
    return Plan(domain, JudgeOptions.model_validate_json(options))


def _joined(portions: list[Portion]) -> Portion:
    runs, instances, costs = zip(*portions, strict=True)
    return Portion([run for each in runs for run in each], sum(instances), sum(costs))


def _take_turn(
    attempt: Attempt[JudgeRequest], plan: Plan, solution: Solution, found: JudgeFindings
) -> None:
    """Judge the shard's first inputs, until the time is up or a failure settles the job."""
    deadline = time.monotonic() + _TURN_SECONDS
    for task in plan.tasks(attempt.portion.runs, attempt.claim.job.cost):
        with closing(solution.judge(task.runs)) as inputs:
            for one_input in inputs:
                for findings in one_input:
                    found.merge(findings)
                    if found.rejected and not attempt.request.keep_going:
                        return
                if time.monotonic() > deadline:
                    return


def _is_smallest_so_far(found: JudgeFindings, attempt: Attempt[JudgeRequest]) -> bool:
    with attempt.database.read() as connection:
        stored = jobs.get(connection, attempt.claim.job_id, findings=True).findings
    known = JudgeFindings.from_json(stored).failures.ranked if stored else []
    return not known or found.failures.ranked[0][0] < known[0][0]
