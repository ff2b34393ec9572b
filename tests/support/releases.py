"""Other versions of the Lilypads solver and validator, with and without bugs."""

import dataclasses

from gridproof import Impossible, Verdict, registry
from gridproof.engine.batch import Batch
from gridproof.engine.sweeping import CompiledEngine

ORIGINAL, MIRRORED, WRONG, GIVES_UP, FORGES_A_PROOF = range(1, 6)
SOUND, ALSO_SOUND, TOO_STRICT = range(1, 4)

#: Bugs strike this start on grids of three rows.
UNLUCKY = 1

_PADS, _solve, _replay = registry.get("lilypads"), CompiledEngine.solve, CompiledEngine.rejections


def release(solver=ORIGINAL, validator=SOUND):
    versions = {"solver_version": solver, "validator_version": validator}
    return dataclasses.replace(_PADS, **versions, check_certificate=lambda *_, **__: True)


def install(monkeypatch):
    """Make the engine behave as the versions of its puzzle say."""
    monkeypatch.setattr(CompiledEngine, "solve", _solve_as_released)
    monkeypatch.setattr(CompiledEngine, "rejections", _replay_as_released)


def _solve_as_released(engine, run):
    version, batch = engine.puzzle.solver_version, _solve(engine, run)
    results = [batch.result(i) for i in range(len(batch))]
    if version == MIRRORED:
        flipped = [
            [run.group[1] - 1 - x if n % 2 else x for n, x in enumerate(tour)] for tour in results
        ]
        results = sorted(flipped, key=lambda tour: tour[:2])
    bugs = {WRONG: results[0], GIVES_UP: Impossible(), FORGES_A_PROOF: Impossible({"trust": 1})}
    if version in bugs and run.group[0] == 3:
        results[UNLUCKY] = bugs[version]
    return Batch.of(results, width=2)


def _replay_as_released(engine, members, batch, skipped=(), is_old=False):
    rejections = _replay(engine, members, batch, skipped)
    is_too_strict = engine.puzzle.validator_version == TOO_STRICT
    if is_too_strict and members.first[0] == 3 and UNLUCKY not in skipped:
        rejections[UNLUCKY] = Verdict.reject("too_strict", "Not that one.")
    return rejections
