"""Solve or audit a shard, block by block. Nothing here touches the database."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from db.errors import DamagedBlock
from db.results import block_format, lookup
from db.results.block_format import FORMAT, Block, Contents
from db.results.layout import block_key, by_block
from gridproof import sampling
from gridproof.domain import Domain
from gridproof.engine.checking import replayable
from gridproof.engine.sweeping import engine_for
from gridproof.errors import PluginError, VerificationFailed
from gridproof.findings.findings import LISTED, Smallest, rank_of
from gridproof.findings.reports import Failure
from gridproof.puzzle import Puzzle
from gridproof.space import Grid, Params, Run, Where
from gridproof.verdict import UNPROVEN, Verdict
from workers.kinds.sweep.findings import SweepFindings, places_in
from workers.kinds.sweep.verification import Replay

_LONGEST_TEXT = 20_000


class Sweep:
    """One pass over some runs. It gathers findings, and blocks to store or to withdraw.

    A block is always solved and replayed whole, but only its instances in `runs` are counted.
    """

    def __init__(
        self,
        puzzle: Puzzle,
        runs: list[Run],
        load: Callable[[list[bytes]], Mapping[bytes, Block]],
        checkpoint: Callable[[], None],
    ) -> None:
        self._standard = Domain.standard(puzzle)
        self.findings = SweepFindings(has_objective=puzzle.objective is not None)
        if extent := self._standard.extent:
            self.findings.standard_instances = extent.instances
        self.new: list[Block] = []
        self.replaced: list[Block] = []
        self.damaged: list[Block] = []
        self._puzzle, self._engine, self._checkpoint = puzzle, engine_for(puzzle), checkpoint
        self._parts = dict(by_block(puzzle, runs))
        self._keys = list(map(block_key, self._parts))
        self._stored = load(self._keys)

    def solve(self, force: bool = False, any_solver: bool = False) -> "Sweep":
        """With `any_solver`, stored results that pass are kept even if their solver is outdated."""
        unsolved: dict[Run, Block | None] = {}
        for run, block in self._blocks():
            old = block if block and block.is_intact() else None
            is_current = old and (any_solver or old.solver_version == self._puzzle.solver_version)
            if force or not (old and is_current and self._keep(run, old)):
                unsolved[run] = old
        for new in Replay.of_solver(self._puzzle, list(unsolved)):
            self._weigh(new, unsolved[new.run])
            self._checkpoint()
        return self

    def audit(self) -> "Sweep":
        for run, block in self._blocks():
            if block is None:
                continue
            try:
                if self._passes_audit(run, block):
                    continue
            except (DamagedBlock, VerificationFailed) as error:
                verdict = Verdict.reject(DamagedBlock.code, str(error))
                for place in islice(places_in(run, self._parts[run]), LISTED):
                    self._list(self.findings.failures, run, place, verdict)
            self.findings.count_damage(self._puzzle, run, self._parts[run])
            self.damaged.append(block)
        return self

    def shrink(self, where: Where) -> None:
        """List a small instance that fails, found by starting from this shard's smallest."""
        puzzle = self._puzzle

        def fails(params: Params) -> bool:
            self._checkpoint()
            run = Run.single(puzzle.space.locate(params))
            with suppress(PluginError):  # A crash outside the sample must not end the job.
                (replay,) = Replay.of_solver(puzzle, [run])
                if (verdict := replay.rejections.get(0)) and verdict.code != UNPROVEN:
                    found[:] = [(run, verdict, replay.contents)]
                    return True
            return False

        found: list[tuple[Run, Verdict, Contents]] = []
        failed = (f.params for f in self.findings.failures.entries if f.code != UNPROVEN)
        if smallest := next(failed, None):
            sampling.shrink(puzzle.space, where, smallest, fails)
        for run, verdict, contents in found:
            self._list(self.findings.shrunk, run, 0, verdict, contents)

    def _blocks(self) -> Iterator[tuple[Run, Block | None]]:
        for run, key in zip(self._parts, self._keys, strict=True):
            self._checkpoint()
            block = self._stored.get(key)
            yield run, None if block and self._is_for_other_instances(block, run) else block

    def _is_for_other_instances(self, block: Block, run: Run) -> bool:
        """A new version of a plug-in may give a size another number of instances."""
        if block.has_validator_of(self._puzzle) or not block.is_intact():
            return False
        return (block.format, block.instances) != (FORMAT, run.instances)

    def _keep(self, run: Run, block: Block) -> bool:
        """Count a block without solving, if today's validator passes all of it."""
        if block.validator_version == self._puzzle.validator_version:
            if block.failed or block.unproven:
                return False
            self.findings.reused += sum(part.instances for part in self._parts[run])
        else:
            replay = Replay.revalidated(self._puzzle, run, self._engine.count(run), block.payload)
            if replay.contents.withheld:
                return False
            self._record(replay)
            block = replay.block(block.solver_version)
            self._store(block)
        self.findings.count(self._standard, block, run, self._parts[run])
        return True

    def _weigh(self, new: Replay, old: Block | None) -> None:
        """Weigh the solver's results against the stored ones, so that nothing verified is lost."""
        puzzle, run, earlier = self._puzzle, new.run, None
        # Only a rejection, a new claim of impossibility or a worse score can cost an answer.
        may_be_worse = new.contents.batch.claims or puzzle.objective
        if old and (new.rejections or (may_be_worse and new.payload != old.payload)):
            earlier = Replay.revalidated(puzzle, run, new.solutions, old.payload)
            new = replace(new, rejections=new.rejections | new.refuted_by(earlier))
        self._record(new)
        if new.rejections:
            new = new.changed_to(new.contents.without(new.rejections))
        block = new.block(puzzle.solver_version)
        self.findings.count(self._standard, block, run, self._parts[run])

        if old and earlier and any(map(earlier.contents.batch.holds, new.contents.withheld)):
            kept = _with_gaps_filled(earlier.contents, new.contents, puzzle.solver_version)
            block = earlier.changed_to(kept).block(old.solver_version)
            if block.checksum == old.checksum:
                return  # It stays as it is, and goes on naming the job that verified it.
        elif old and old.payload != block.payload:
            changed = _changes(block_format.decode(old.payload), new.contents)
            self.findings.changed += len(changed)
            for place in changed[:LISTED]:
                params = puzzle.space.instance(run.group, run.start + place)
                self.findings.changes.add(rank_of(puzzle, params), params)
        self._store(block)

    def _passes_audit(self, run: Run, block: Block) -> bool:
        if not block.is_intact():
            raise DamagedBlock("The stored block fails its checksum, or failed an earlier audit.")
        is_stale = not block.has_validator_of(self._puzzle)
        replaying = Replay.revalidated if is_stale else Replay.of
        replay = replaying(self._puzzle, run, self._engine.count(run), block.payload)
        if replay.rejections:
            self._record(replay)
            return False

        verified = replay.block(block.solver_version)
        if verified.digest != block.digest or not (is_stale or verified.checksum == block.checksum):
            raise DamagedBlock("The stored answers are not the ones that were verified.")
        if is_stale:
            self._store(verified)
        self._record(replay)
        self.findings.count(self._standard, verified, run, self._parts[run])
        return True

    def _store(self, block: Block) -> None:
        self.new.append(block)
        self.findings.stored_bytes += len(block.payload)
        if old := self._stored.get(block.key):
            self.replaced.append(old)

    def _record(self, replay: Replay) -> None:
        """Count the work of a replay, and list its failures."""
        run, contents = replay.run, replay.contents
        if self._puzzle.text or not isinstance(self._puzzle.space, Grid):
            self.findings.replayed += len(contents.batch) - len(contents.batch.claims)
        else:
            self.findings.steps += contents.batch.moves
        if verdicts := contents.withheld | replay.rejections:
            failed = filter(verdicts.__contains__, places_in(run, self._parts[run]))
            for place in islice(failed, LISTED):
                self._list(self.findings.failures, run, place, verdicts[place], contents)

    def _list(
        self,
        failures: Smallest[Failure],
        run: Run,
        place: int,
        verdict: Verdict,
        contents: Contents | None = None,
    ) -> None:
        params = self._puzzle.space.instance(run.group, run.start + place)
        answer: list[int] | str | None = None
        if contents and contents.batch.holds(place):
            if not self._puzzle.text:
                answer = replayable(contents.batch.answer(place)) or None
            elif len(contents.batch.answer(place)) <= _LONGEST_TEXT:
                answer = lookup.text_at(contents, place)
        fields = {name: getattr(verdict, name) for name in ("code", "step", "message")}
        failures.add(rank_of(self._puzzle, params), Failure(params=params, answer=answer, **fields))


def _with_gaps_filled(stored: Contents, new: Contents, solver_version: int) -> Contents:
    """The stored results, and the new ones where those passed and nothing stored is served."""
    gaps = stored.withheld.keys() - new.withheld.keys()
    return replace(
        stored,
        batch=stored.batch.taking(gaps, new.batch) if gaps else stored.batch,
        withheld={i: why for i, why in stored.withheld.items() if i not in gaps},
        solvers=stored.solvers | dict.fromkeys(gaps, solver_version),
    )


def _changes(stored: Contents, new: Contents) -> list[int]:
    """The places at which both have a result, and the two differ."""
    before, after = stored.batch, new.batch
    kind = np.promote_types(before.numbers.dtype, after.numbers.dtype)
    differs = (before.strand_hashes(kind) != after.strand_hashes(kind)).any(axis=0)
    for i, claim in after.claims.items():
        differs[i] |= i in before.claims and before.claims[i].certificate != claim.certificate
    return [i for i in np.flatnonzero(differs).tolist() if before.holds(i) and after.holds(i)]
