"""Source for `Stack.patch`: ways to hold up, break or repeat what real processes do."""

from tests.support.waiting import eventually

#: Many shards for a small job, each of which can be held in mid-solve by a `Gate`.
GATED = """
import os, pathlib, sys, time
if "workers" in sys.orig_argv:
    from gridproof.engine.sweeping import CompiledEngine
    folder, solve = pathlib.Path(os.environ["GRIDPROOF_HOME"]).parent, CompiledEngine.solve

    def gated(engine, run):
        while run.group[0] >= 12 and run.group[1] <= 20 and (folder / "gate").exists():
            (folder / f"held-{os.getpid()}").touch()
            time.sleep(0.02)
        return solve(engine, run)

    CompiledEngine.solve = gated
else:
    from workers.kinds.sweep import planning
    planning._SHARD_COST = 4_000_000
"""

#: The job that a gate holds in its middle.
SWEEP = {"puzzle": "lilypads", "R": (5, 20), "C": (5, 20)}

ONE_WRONG_ANSWER = """
from gridproof.engine.batch import Batch
from gridproof.puzzles.lilypads import solver
solve = solver.solve

def broken(R, C, indices):
    batch = solve(R, C, indices)
    answers = [batch.result(i) for i in range(len(batch))]
    if (R, C) == (6, 7) and 10 in indices:
        answers[indices.index(10)][-2:] = [1, 3]
    return Batch.of(answers, width=2)

solver.solve = broken
"""

NEW_LILYPADS_VALIDATOR = """
from gridproof import registry
object.__setattr__(registry.get("lilypads"), "validator_version", 2)
"""

POISON = """
import os, signal
from gridproof.puzzles.lilypads import solver
solve = solver.solve
solver.solve = lambda R, C, indices: (
    os.kill(os.getpid(), signal.SIGKILL) if (R, C) == (7, 7) else solve(R, C, indices)
)
"""

#: Without its checkpoints a worker has no warning, and goes all the way to its commit.
HEEDLESS = """
if "workers" in sys.orig_argv:
    from workers.runtime.heartbeat import Heartbeat
    Heartbeat.checkpoint = lambda _: None
"""

DELIVER_TWICE = """
from workers.queue.broker import Broker
publish = Broker.publish
Broker.publish = lambda self, queue, ids: publish(self, queue, [n for n in ids for _ in "12"])
if "workers" in sys.orig_argv:
    from workers.runtime import execution
    attempt = execution.attempt
    execution.attempt = lambda *a: (print("delivered", a[-1], flush=True), attempt(*a))
"""

DEAF_ONCE = """
if "workers" in sys.orig_argv and not (folder / "was-deaf").exists():
    (folder / "was-deaf").touch()
    import kombu
    kombu.Consumer.consume = lambda *_, **__: None
"""


class Gate:
    """Holds workers in the middle of a shard, so that a fault is sure to strike work in flight."""

    def __init__(self, stack, more=""):
        self._stack = stack
        stack.patch(GATED + more)
        self.close()

    def close(self):
        for mark in self._stack.folder.glob("held-*"):
            mark.unlink()
        (self._stack.folder / "gate").touch()

    def open(self):
        (self._stack.folder / "gate").unlink()

    def await_held(self, count):
        """The process ids of `count` workers that are held."""

        def held():
            pids = [int(mark.name[5:]) for mark in self._stack.folder.glob("held-*")]
            return pids if len(pids) >= count else None

        return eventually(held)
