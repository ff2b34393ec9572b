"""Solve or audit a shard, block by block. Nothing here touches the database."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from db.errors import DamagedBlock
from db.results import block_format
from db.results.block_format import FORMAT, Block, Contents
from gridproof.engine.sweeping import engine_for
from gridproof.errors import VerificationFailed
from gridproof.findings.untyped import LISTED
from gridproof.puzzle import Puzzle
from gridproof.space import Run, instance_at
from gridproof.verdict import Verdict
from workers.kinds.sweep import planning, report, rollout
from workers.kinds.sweep.verification import Replay, failure


class Sweep:
    """One pass over some runs. It gathers findings, and blocks to store or to withdraw."""

    def __init__(
        self,
        puzzle: Puzzle,
        runs: list[Run],
        stored: Iterable[Block],
        checkpoint: Callable[[], None],
    ) -> None:
        self.findings = report.begin(puzzle)
        self.new: list[Block] = []
        self.replaced: list[Block] = []
        self.damaged: list[Block] = []
        self._puzzle, self._engine = puzzle, engine_for(puzzle)
        self._runs, self._checkpoint = runs, checkpoint
        self._stored = {(block.r, block.c, block.start): block for block in stored}

    def solve(self, force: bool = False, any_solver: bool = False) -> "Sweep":
        """With `any_solver`, stored results that pass are kept even if their solver is outdated."""
        unsolved: dict[Run, Block | None] = {}
        for run, block in self._blocks():
            intact = block if block and block.is_intact() else None
            keep = not force and intact and (any_solver or intact.has_solver_of(self._puzzle))
            if not (keep and intact and self._keep(run, intact)):
                unsolved[run] = intact
        with self._engine.expecting(unsolved):
            for run, old in unsolved.items():
                self._checkpoint()
                self._solve(run, old)
        return self

    def audit(self, only: int | None = None) -> "Sweep":
        """With `only`, a block is still replayed whole, but only that instance is reported."""
        for run, block in self._blocks():
            if block is None:
                continue
            reported = run if only is None else run._replace(start=only, stop=only + 1)
            try:
                if self._passes_audit(run, block, only):
                    continue
            except (DamagedBlock, VerificationFailed) as error:
                verdict = Verdict.reject(DamagedBlock.code, str(error))
                listed = range(min(reported.instances, LISTED))
                failures = (failure(self._puzzle, reported, i, verdict) for i in listed)
                self.findings.add("failures", failures)
            report.count_damage(self.findings, reported)
            self.damaged.append(block)
        return self

    def _keep(self, run: Run, block: Block) -> bool:
        """Count a block without solving, if today's validator passes all of it."""
        if block.validator_version == self._puzzle.validator_version:
            if block.failed or block.unproven:
                return False
            self.findings.totals["reused"] += run.instances
        else:
            replay = Replay.afresh(self._puzzle, run, self._engine.count(run), block.payload)
            if replay.contents.withheld:
                return False
            self._note(replay)
            block = replay.block(block.solver_version)
            self._store(run, block)
        report.count(self.findings, self._puzzle, block)
        return True

    def _solve(self, run: Run, old: Block | None) -> None:
        puzzle, batch, solutions = self._puzzle, self._engine.solve(run), self._engine.count(run)
        new = Replay.of(puzzle, run, solutions, block_format.encode(Contents(batch, solutions)))
        earlier = None
        # These are the only ways to lose an answer.
        if old and (new.rejections or (batch.claims and new.payload != old.payload)):
            earlier = Replay.afresh(puzzle, run, solutions, old.payload)
            refuted = rollout.refutations(earlier.contents, new.contents)
            new = replace(new, rejections=new.rejections | refuted)
        self._note(new)
        if new.rejections:
            new = new.changed_to(new.contents.without(new.rejections))
        block = new.block(puzzle.solver_version)
        report.count(self.findings, puzzle, block)

        if old and earlier and rollout.would_lose_a_result(earlier.contents, new.contents):
            kept = rollout.gaps_filled(earlier.contents, new.contents, puzzle.solver_version)
            block = earlier.changed_to(kept).block(old.solver_version)
            if block.checksum == old.checksum:
                return  # it stays as it is, and goes on naming the job that verified it
        elif old and old.payload != block.payload:
            self._note_changes(run, rollout.changes(block_format.decode(old.payload), new.contents))
        self._store(run, block)

    def _passes_audit(self, run: Run, block: Block, only: int | None) -> bool:
        if not block.is_intact():
            raise DamagedBlock("The stored block fails its checksum, or failed an earlier audit.")
        is_stale = not block.has_validator_of(self._puzzle)
        replaying = Replay.afresh if is_stale else Replay.of
        replay = replaying(self._puzzle, run, self._engine.count(run), block.payload)
        if replay.rejections:
            self._note(replay)
            return False

        verified = replay.block(block.solver_version)
        if verified.digest != block.digest or not (is_stale or verified.checksum == block.checksum):
            raise DamagedBlock("The stored answers are not the ones that were verified.")
        if is_stale:
            self._store(run, verified)
        if only is None:
            self._note(replay)
            report.count(self.findings, self._puzzle, verified)
        else:
            report.count_one(self.findings, replay, only - run.start)
        return True

    def _blocks(self) -> Iterator[tuple[Run, Block | None]]:
        for whole in self._runs:
            for run in planning.blocks_in(self._puzzle, whole):
                self._checkpoint()
                block = self._stored.get(run[:3])
                yield run, None if block and self._is_for_other_instances(block, run) else block

    def _is_for_other_instances(self, block: Block, run: Run) -> bool:
        """A new version of a plug-in may give a size another number of instances."""
        if not block.is_intact() or block.has_validator_of(self._puzzle):
            return False
        held = block.solved + block.impossible + block.failed + block.unproven
        return (block.format, held) != (FORMAT, run.instances)

    def _store(self, run: Run, block: Block) -> None:
        self.new.append(block)
        self.findings.totals["bytes"] += len(block.payload)
        if old := self._stored.get(run[:3]):
            self.replaced.append(old)

    def _note(self, replay: Replay) -> None:
        self.findings.totals["steps"] += replay.contents.batch.moves
        self.findings.add("failures", replay.failures())

    def _note_changes(self, run: Run, changed: list[int]) -> None:
        self.findings.totals["changed"] += len(changed)
        listed = (instance_at(self._puzzle, run.R, run.C, run.start + i) for i in changed[:LISTED])
        self.findings.add("changes", ({"params": params} for params in listed))
