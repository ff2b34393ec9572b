"""A job held in mid-sweep, and the check that it then ends as an undisturbed one does."""

from collections import Counter

from tests.support.faults import SWEEP, Gate
from tests.support.servers import PASSWORD

# Short, to keep the tests quick. benchmarks/soak.py uses the default.
LEASE_SECONDS = 4

_UNDISTURBED_DIGEST = "8c1677a54012df0e054844863523d88710f359db79f3cfa88f968aa29e042ce2"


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
        report = self.stack.finish(job)
        assert (report.verdict, report.solved, report.steps) == ("passed", 40_000, 8_065_600)
        assert report.digest == _UNDISTURBED_DIGEST
        assert self.stack.client.job(job.id).done == 40_000
        assert set(Counter(a["shard"] for a in self.attempts("committed", job)).values()) == {1}
        assert PASSWORD not in self.stack.logs()

    def attempts(self, outcome, job=None):
        path = f"/v1/jobs/{(job or self.job).id}/attempts?limit=200&outcome={outcome}"
        return self.stack.http.get(path).json()["items"]

    def errors(self):
        return [attempt["error"] for attempt in self.attempts("failed")]
