"""The soak test's jobs and requests, and what must be true of them."""

import contextlib
import itertools
import json
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from typing import Any

import httpx

from benchmarks.soak_target import Target
from tests.support.waiting import eventually

SIDES = (5, 12)
SWEEP = {"puzzle": "lilypads", "R": SIDES, "C": SIDES}
#: The sweeps of plug-ins, each named after its puzzle. A worker plans the first and the last.
PLUGIN_SWEEPS: dict[str, dict[str, Any]] = {
    "sampled": {"sample": 60},
    "whole": {"where": {"N": (-75_000, 75_000)}},
    "thinned": {"where": {"N": (1, 100_000)}},
}

# It is right on only the smallest grids, so that a judging has both outcomes to count.
_SOLUTION = """
class Lilypads:
    def traverse(self, R, C, r0, c0):
        return [number for r in range(R) for c in range(C) for number in (r0 + r, (c0 + c) % C)]
"""
_MAY_DIFFER = ("job", "timings", "seconds", "slowest")


class Jobs:
    def __init__(self, target: Target) -> None:
        #: The kind of each job of this round, by its id.
        self.current: dict[str, str] = {}
        self.checked: Counter[str] = Counter()
        self._target = target
        self._requests: dict[str, dict[str, Any]] = {}
        self._undisturbed: dict[str, dict[str, Any]] = {}

        self._learn("solve", "/v1/jobs", json=SWEEP | {"force": True})
        self._learn("grade", "/v1/puzzles/lilypads/gradings", content=self._answers())
        query = "filename=rows.py&R=1-3&C=1&keep_going=true"
        self._learn("judge", f"/v1/puzzles/lilypads/judgings?{query}", content=_SOLUTION)
        for name, chosen in PLUGIN_SWEEPS.items():
            self._learn(name, "/v1/jobs", json={"puzzle": name, "force": True, **chosen})

    def submit(self, kind: str) -> str:
        key = {"Idempotency-Key": str(uuid.uuid4())}
        job_id: str = self._target.call("POST", headers=key, **self._requests[kind])["id"]
        self.current[job_id] = kind
        return job_id

    def open_jobs(self) -> dict[str, str]:
        newest = self._target.call("GET", "/v1/jobs?kind=any&limit=50")["items"]
        ids = [job["id"] for job in newest if job["state"] in ("queued", "running")]
        return {job_id: self.current[job_id] for job_id in ids}

    def keep_in_flight(self) -> set[str]:
        """See that a sweep is open, and often another kind too. Return the kinds that are."""
        kinds, chance = set(self.open_jobs().values()), self._target.chance
        for kind in {"solve", chance.choice(["solve", *self._requests])} - kinds:
            self.submit(kind)
        time.sleep(chance.uniform(0.1, 0.6))
        return set(self.open_jobs().values())

    def await_all(self) -> None:
        eventually(lambda: not self.open_jobs(), every=0.25)

    def check_all(self) -> None:
        for job_id, kind in self.current.items():
            found, wanted = self._findings(job_id), self._undisturbed[kind]
            differing = {name: found[name] for name in wanted if found[name] != wanted[name]}
            assert not differing, (job_id, differing)
            self.checked[kind] += 1
        self.current.clear()

    def audit(self) -> None:
        stack = self._target.stack
        report = stack.finish(stack.client.audit(**SWEEP))
        assert (report.verdict, report.digest) == ("passed", self._undisturbed["solve"]["digest"])
        for name in PLUGIN_SWEEPS:
            report = stack.finish(stack.client.audit(name))
            assert (report.verdict, report.digest) == ("passed", self._undisturbed[name]["digest"])

    def _learn(self, kind: str, path: str, **request: Any) -> None:
        self._requests[kind] = {"path": path, **request}
        job_id = self.submit(kind)
        self.await_all()
        self._undisturbed[kind] = self._findings(job_id)
        sizes = [commit["instances"] for commit in self._commits(job_id)]
        if kind in ("solve", "whole", "thinned"):
            assert len(sizes) > 2, f"The {kind} job has too few shards to be struck half done."
            assert (0 in sizes) == (kind == "thinned"), "A shard that plans has no instances."
        self.current.clear()

    def _findings(self, job_id: str) -> dict[str, Any]:
        target, path = self._target, f"/v1/jobs/{job_id}"
        job = target.call("GET", path)
        assert job["state"] == "succeeded", job
        commits = self._commits(job_id)
        if (job["kind"], job["puzzle"]) == ("solve", SWEEP["puzzle"]):
            assert not {commit["worker"] for commit in commits} & target.other_workers, commits
        report = target.call("GET", f"{path}/report")
        found = {name: value for name, value in report.items() if name not in _MAY_DIFFER}
        if job["kind"] == "grade":
            found["grades"] = b"".join(target.stack.client.results(job_id))
        return found | {"done": job["done"], "committed": sum(c["instances"] for c in commits)}

    def _commits(self, job_id: str) -> Any:
        path = f"/v1/jobs/{job_id}/attempts?outcome=committed&limit=200"
        return self._target.call("GET", path)["items"]

    def _answers(self) -> str:
        """Stored answers, with every tenth cut short."""
        lines = b"".join(self._target.stack.client.export("lilypads", R=(5, 9), C=(5, 9)))
        rows = [json.loads(line) for line in lines.splitlines()]
        for row in rows[::10]:
            del row["answer"][-2:]
        return "\n".join(map(json.dumps, rows))


class Caller:
    """Makes requests all the while, as the service's users would."""

    _PATHS = ("/v1/puzzles/lilypads/answer?R=5&C=5&r0=0&c0=0", "/readyz", "/v1/jobs?limit=1")

    def __init__(self, url: str) -> None:
        self.calls, self.longest = 0, 0.0
        self.errors: list[str] = []
        self._url, self._stop = url, threading.Event()

    @contextlib.contextmanager
    def calling(self) -> Iterator[None]:
        threading.Thread(target=self._keep_calling, daemon=True).start()
        try:
            yield
        finally:
            self._stop.set()

    def _keep_calling(self) -> None:
        paths = itertools.cycle(self._PATHS)
        with httpx.Client(base_url=self._url, timeout=30, trust_env=False) as http:
            while not self._stop.wait(0.4):
                began = time.monotonic()
                try:
                    response = http.get(next(paths))
                except httpx.TimeoutException:
                    self.errors.append("A request never ended.")
                except httpx.TransportError:
                    pass  # the API was killed
                else:
                    self.calls += 1
                    self.longest = max(self.longest, time.monotonic() - began)
                    if response.status_code not in (200, 503):
                        self.errors.append(response.text)
