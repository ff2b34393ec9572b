"""The same tasks, solutions and referee as in a local judging, with shards in place of threads."""

import time
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from db.queue import files, jobs
from db.queue.jobs import JobRow, Shard
from gridproof import registry
from gridproof.domain import Domain
from gridproof.engine.sweeping import engine_for
from gridproof.errors import LimitExceeded
from gridproof.findings.judge import JudgeFindings, JudgeJobReport, Scope
from gridproof.judge import judging
from gridproof.judge.building import Build
from gridproof.judge.folders import Entry
from gridproof.judge.options import JudgeOptions
from gridproof.judge.plan import LEAST_PRICE, Plan
from gridproof.judge.referee import Referee
from gridproof.judge.solutions import Solution, solution_for
from gridproof.judge.submissions import Submission
from gridproof.judge.workspace import Workspace
from gridproof.settings.model import Settings
from workers.kinds.base import Attempt, Kind, Order, Product, Request, shards_for
from workers.kinds.judge.builds import built
from workers.kinds.queues import SANDBOX_QUEUE, Queue

_LEAST_SHARDS = 16
_SHARD_COST = 64_000_000  # That is about one turn of a quick C++ class.
_TURN_SECONDS = 2
#: A request that has more is planned by a worker, since each instance may be a run to sort.
_QUICK_INSTANCES = 10_000
_UNCOUNTED = "The instances have not been counted or drawn yet."


class JudgeRequest(JudgeOptions, Request):
    filename: str
    main: str | None = None
    scope: Scope = Scope(description=_UNCOUNTED)


class Judge(Kind[JudgeRequest, JudgeFindings]):
    request_model = JudgeRequest
    findings_model = JudgeFindings
    is_private = True

    def queue(self, puzzle_id: str) -> Queue:
        return SANDBOX_QUEUE

    def accept(self, order: Order[JudgeRequest]) -> JudgeRequest:
        domain = _plan(order).domain
        domain.require_within_limits()
        if domain.is_quick:
            _require_affordable(domain, order.settings.max_steps)
        scope = Scope(sampled=domain.looks_sampled, description=_UNCOUNTED)
        return order.request.model_copy(update={"scope": scope})

    def is_quick_to_plan(self, order: Order[JudgeRequest]) -> bool:
        domain, is_built_in = _plan(order).domain, engine_for(order.puzzle).is_compiled
        return domain.is_quick and (is_built_in or domain.instances <= _QUICK_INSTANCES)

    def prepare(self, order: Order[JudgeRequest]) -> JudgeRequest:
        plan = _plan(order)
        _require_affordable(plan.domain, order.settings.max_steps)
        return order.request.model_copy(update={"scope": plan.scope})

    def describe(self, job: JobRow) -> dict[str, Any]:
        return super().describe(job) | {"sampled": JudgeRequest(**job.request).scope.sampled}

    def plan(self, order: Order[JudgeRequest]) -> list[Shard]:
        """Where cases share an input, a shard is one task, so that it forms the same inputs."""
        plan = _plan(order)
        if plan.takes_many:
            return shards_for(plan.tasks(plan.runs))
        return shards_for(plan.portions(plan.runs, min(_SHARD_COST, plan.cost // _LEAST_SHARDS)))

    def run(self, attempt: Attempt[JudgeRequest]) -> Product[JudgeFindings]:
        plan, referee = _plan(attempt), Referee(attempt.puzzle)
        build = built((attempt.claim.job_id, plan.puzzle), partial(_build, attempt))
        found = judging.findings_of(build, plan)
        if build.failure:
            return Product(found, split=attempt.split(0), skip_later=True)
        build.workspace.checkpoint = attempt.checkpoint
        referee.use_kernels(on_compile=lambda _: None)
        with closing(solution_for(build, plan, referee)) as solution:
            _take_turn(attempt, plan, solution, found)
            if found.rejected and _is_smallest_so_far(found, attempt):
                solution.examine(found.failures.entries[0])
        if stops_early := not attempt.request.keep_going:
            found.credit_to(attempt.claim.number)
        is_settled = stops_early and found.rejected > 0
        return Product(found, split=attempt.split(found.judged), skip_later=is_settled)

    def report(
        self, job: JobRow, findings: JudgeFindings, common: dict[str, Any]
    ) -> JudgeJobReport:
        request = JudgeRequest(**job.request)
        if "scope" not in job.request:  # Release 1.1.0 kept none for a job that had not begun.
            domain = request.domain(registry.get(job.puzzle), Settings.load())
            request = request.model_copy(update={"scope": Plan(domain, request).scope})
        words = Entry(Path(request.filename), request.main).words
        fields = common | request.report_fields(findings, request.scope, job.puzzle, words)
        seconds = common["timings"].running_seconds
        return JudgeJobReport(**fields, filename=request.filename, seconds=seconds)


def _require_affordable(domain: Domain, max_steps: int) -> None:
    if domain.steps + LEAST_PRICE * domain.instances > max_steps:
        raise LimitExceeded(
            f"This judging is past the limit of {max_steps:,} steps (GRIDPROOF_MAX_STEPS). "
            "Narrow the range, or ask for a sample.",
            field=domain.puzzle.space.names[0],
        )


def _build(attempt: Attempt[JudgeRequest], workspace: Workspace) -> Build:
    request, workspace.checkpoint = attempt.request, attempt.checkpoint
    upload = b"".join(files.stream(attempt.database, attempt.claim.job_id, "upload"))
    submission = Submission.of(request.filename, upload, attempt.puzzle, request.main)
    return _plan(attempt).build(submission, workspace)


def _plan(order: Order[JudgeRequest]) -> Plan:
    options = order.request.model_dump_json(include=set(JudgeOptions.model_fields))
    return _kept_plan(order.request.domain(order.puzzle, order.settings), options)


@lru_cache(maxsize=4)
def _kept_plan(domain: Domain, options: str) -> Plan:
    """A plan lists its whole range once, and every turn needs that for the spread."""
    return Plan(domain, JudgeOptions.model_validate_json(options))


def _take_turn(
    attempt: Attempt[JudgeRequest], plan: Plan, solution: Solution, found: JudgeFindings
) -> None:
    """Judge the shard's first inputs, until the time is up or a failure settles the job."""
    deadline = time.monotonic() + _TURN_SECONDS
    for task in plan.tasks(attempt.portion.runs):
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
