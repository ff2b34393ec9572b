"""Solve or audit a shard, block by block. Nothing here touches the database."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from db import block_format
from db.block_format import Block, Contents
from db.errors import DamagedBlock
from gridproof.engine.sweeping import engine_for
from gridproof.errors import VerificationFailed
from gridproof.findings.findings import LISTED, Findings
from gridproof.puzzle import Puzzle
from gridproof.space import Run
from gridproof.verdict import Verdict
from workers.kinds.sweep import planning, report
from workers.kinds.sweep.verification import Replay, failure


@dataclass
class Swept:
    findings: Findings = field(default_factory=Findings)
    new: list[Block] = field(default_factory=list)
    replaces_other_content: bool = False
    damaged: list[Block] = field(default_factory=list)


@dataclass(frozen=True)
class Shard:
    puzzle: Puzzle
    runs: list[Run]
    stored: Iterable[Block]
    checkpoint: Callable[[], None]  # raises when the work should stop

    def solve(self, force: bool) -> Swept:
        swept = Swept()
        for run, block in self._blocks():
            if block and not force and block.is_reusable(self.puzzle):
                swept.findings.totals["reused"] += run.instances
            else:
                old, block = block, self._solve_block(run, swept.findings)
                swept.new.append(block)
                swept.replaces_other_content |= bool(old and old.checksum != block.checksum)
            report.count(swept.findings, block)
        return swept

    def audit(self) -> Swept:
        swept = Swept()
        for run, block in self._blocks():
            if block is None or (block.is_intact() and not block.is_current(self.puzzle)):
                continue  # missing or stale: there is nothing that would be served
            if self._passes_audit(run, block, swept.findings):
                report.count(swept.findings, block)
            else:
                swept.findings.rejected += run.instances
                swept.damaged.append(block)
        return swept

    def _solve_block(self, run: Run, findings: Findings) -> Block:
        batch = engine_for(self.puzzle).solve(run)
        solutions = engine_for(self.puzzle).count(run)
        payload = block_format.encode(Contents(batch, solutions))
        replay = Replay.of(self.puzzle, run, payload, solutions)
        findings.totals["steps"] += replay.contents.batch.moves
        if replay.rejections:
            findings.add("failures", replay.failures())
            # Leaving the rejected results out makes other bytes, so those are replayed in turn.
            payload = block_format.encode(replay.contents.without(replay.rejections))
            replay = Replay.of(self.puzzle, run, payload, solutions)
        return replay.block()

    def _passes_audit(self, run: Run, block: Block, findings: Findings) -> bool:
        try:
            if not block.is_intact():
                raise DamagedBlock(
                    "The stored block fails its checksum, or failed an earlier audit."
                )
            replay = Replay.of(self.puzzle, run, block.payload, engine_for(self.puzzle).count(run))
            if not replay.rejections and replay.block().checksum != block.checksum:
                raise DamagedBlock("The stored answers are not the ones that were verified.")
        except (DamagedBlock, VerificationFailed) as error:
            verdict = Verdict.reject(DamagedBlock.code, str(error))
            listed = range(min(run.stop - run.start, LISTED))
            findings.add("failures", (failure(self.puzzle, run, i, verdict) for i in listed))
            return False
        findings.totals["steps"] += replay.contents.batch.moves
        findings.add("failures", replay.failures())
        return not replay.rejections

    def _blocks(self) -> Iterator[tuple[Run, Block | None]]:
        stored = {(block.r, block.c, block.start): block for block in self.stored}
        for whole in self.runs:
            for run in planning.blocks_in(self.puzzle, whole):
                self.checkpoint()
                yield run, stored.get(run[:3])
