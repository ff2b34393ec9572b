"""A job held in mid-sweep, and the check that it then ends as an undisturbed one does."""

import functools
from collections import Counter

from gridproof import registry
from gridproof.space import Domain
from tests.support.faults import SWEEP, Gate
from tests.support.servers import PASSWORD
from workers.kinds.sweep.pipeline import Sweep

# Short, to keep the tests quick. benchmarks/soak.py uses the default.
LEASE_SECONDS = 4


@functools.cache
def undisturbed():
    domain = Domain.checked(registry.get("lilypads"), SWEEP["R"], SWEEP["C"])
    return Sweep(domain.puzzle, list(domain.runs()), [], lambda: None).solve(True).findings.totals


class Scene:
    def __init__(self, stack, more_faults=""):
        stack.settings["lease_seconds"] = LEASE_SECONDS
        self.stack, self.gate = stack, Gate(stack, more_faults)

    def sweep_until_held(self, workers):
        """Start a job, and return the workers that are in the middle of its shards."""
        self.gate.close()
        self.job = self.stack.client.submit(**SWEEP, force=True)
        held = self.gate.await_held(workers)
        assert 0 < self.stack.client.job(self.job.id).done < self.job.total
        return held

    def assert_promise_kept(self, job=None):
        job = job or self.job
        report, expected = self.stack.finish(job), undisturbed()
        assert (report.verdict, report.solved, report.steps) == (
            "passed",
            40_000,
            expected["steps"],
        )
        assert report.digest == f"{expected['digest'] % 2**256:064x}"
        assert self.stack.client.job(job.id).done == 40_000
        assert set(Counter(a["shard"] for a in self.attempts("committed", job)).values()) == {1}
        assert PASSWORD not in self.stack.logs()

    def attempts(self, outcome, job=None):
        path = f"/v1/jobs/{(job or self.job).id}/attempts?limit=200&outcome={outcome}"
        return self.stack.http.get(path).json()["items"]

    def errors(self):
        return [attempt["error"] for attempt in self.attempts("failed")]
