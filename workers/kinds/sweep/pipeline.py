"""One turn at a shard: solve or audit it, piece by piece. Nothing here touches the database.

A turn runs where the puzzle's own code does, so that an instance costs no round trip.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from db.errors import DamagedBlock
from db.results.addressing import by_block
from db.results.block_format import Block
from db.results.contents import SET_ASIDE, Contents, encode
from db.results.storing import overlapping
from gridproof.engine.members import Places, as_array
from gridproof.engine.sweeping import engine_for
from gridproof.findings.sweep import SweepFindings
from gridproof.puzzle import Puzzle
from gridproof.space import Address, Run, Span, Where
from workers.kinds.sweep.pieces import MISSING, Piece, Shelf, Shelved
from workers.kinds.sweep.recording import Recorder
from workers.kinds.sweep.verification import Replay, rejections, sealed, set_aside

#: What plain Python costs is not known beforehand, so it commits at least this often.
_TURN_SECONDS = 1
#: A turn's first block is short, in case the validator is slow. The next ones fit its pace.
_FIRST_INSTANCES, _BLOCK_INSTANCES, _BLOCK_NUMBERS = 64, 4096, 2**17
#: More blocks than this within one piece are made into one, even if nothing in it is solved.
_SCATTERED = 8


@dataclass(frozen=True)
class Task:
    """What a turn is about: the instances within `where` that lie in the spans."""

    spans: Sequence[Span]
    where: Where = field(default_factory=dict)
    stored: Sequence[Block] = ()
    """The blocks that reach into the spans, in order."""
    barriers: Sequence[Address] = ()
    """Where other blocks begin, between the spans."""
    until: Address | None = None
    """The blocks from here on were too many to read, so the turn ends here at the latest."""
    only_stored: bool = False
    force: bool = False
    any_solver: bool = False
    """Stored results that pass are kept even if their solver is outdated."""


@dataclass
class Turn:
    """What came of a task."""

    findings: SweepFindings
    new: list[Block] = field(default_factory=list)
    damaged: list[Block] = field(default_factory=list)
    left: Sequence[Address] = ()
    """The instances that it did not get to."""


def solve(puzzle: Puzzle, task: Task) -> Turn:
    return _Sweep(puzzle, task).solve()


def audit(puzzle: Puzzle, task: Task) -> Turn:
    return _Sweep(puzzle, task).audit()


class _Sweep:
    def __init__(self, puzzle: Puzzle, task: Task) -> None:
        self._puzzle, self._task, self._engine = puzzle, task, engine_for(puzzle)
        self._shelf = Shelf(puzzle, task.stored, task.barriers)
        self._record = Recorder(puzzle, notes_bounds=task.only_stored)
        self._turn = Turn(self._record.findings)
        self._turn.damaged = [block for block in task.stored if not block.is_intact()]
        self._unread = [task.until] if task.until else []
        seconds = math.inf if self._engine.is_compiled else _TURN_SECONDS
        self._deadline = time.monotonic() + seconds

    def solve(self) -> Turn:
        task, space = self._task, self._puzzle.space
        if self._engine.is_compiled:
            spans = (span for span in task.spans if space.holds(span[0]))
            runs = (
                Run(a[:-1], a[-1], min(b[-1] + 1, space.instances_in(a[:-1]))) for a, b in spans
            )
            for block, parts in by_block(space, runs):
                self._solve(self._shelf.whole_block(block, parts))
            return self._turn

        if task.only_stored:
            stored = (each.members.take(p) for each, p in self._wanted_of_each() if len(p))
            wanted = [address for members in stored for address in members if space.holds(address)]
        else:
            wanted = [a for span in task.spans for a in space.addresses(task.where, span)]
        end = sum(address < task.until for address in wanted) if task.until else len(wanted)
        done, most = 0, _FIRST_INSTANCES
        while done < end and not (done and time.monotonic() > self._deadline):
            began = time.monotonic()
            piece = self._shelf.first_piece(wanted[done : min(end, done + most)], most)
            done += self._solve(piece)
            pace = len(piece.members) / (time.monotonic() - began)
            most = min(_BLOCK_INSTANCES, math.ceil(pace * _TURN_SECONDS / 4))
        self._turn.left = wanted[done:] or (self._unread if task.only_stored else [])
        return self._turn

    def audit(self) -> Turn:
        todo = [(stored, places) for stored, places in self._wanted_of_each() if len(places)]
        left: list[Address] = []
        self._record.lost(len(self._task.stored) - len(self._shelf.stored))
        for n, (stored, places) in enumerate(todo):
            if n and time.monotonic() > self._deadline:
                left += stored.members.take(places)
                continue
            try:
                self._audit(stored, places)
            except DamagedBlock as error:
                self._record.damage(stored.members.take(places), str(error))
                self._turn.damaged.append(stored.block)
        self._turn.left = left or self._unread
        return self._turn

    def _wanted_of_each(self) -> list[tuple[Shelved, Places]]:
        found = []
        for stored in self._shelf.stored:
            members, where, space = stored.members, self._task.where, self._puzzle.space
            parts = list(map(members.within, overlapping(self._task.spans, members.span)))
            places = parts[0] if len(parts) == 1 else np.array([p for r in parts for p in r], int)
            if where:
                inside = members.matching(space, where) if members.belong_to(space) else range(0)
                if len(inside) < len(members):
                    places = np.intersect1d(places, inside).astype(int)
            found.append((stored, places))
        return found

    def _solve(self, piece: Piece) -> int:
        """Return how many of the wanted instances it got to."""
        puzzle, (members, wanted, stored) = self._puzzle, piece
        if self._is_reused_unread(piece):
            self._record.whole_block(members, stored[0].block)
            return len(wanted)

        old, earlier = piece.stored_results(), None
        if old and not all(
            each.block.has_validator_of(puzzle) for each in stored if each.is_usable
        ):
            earlier = Replay.revalidated(puzzle, members, old)
            old = earlier.contents
        unsolved = self._unsolved(piece, old) if old else range(len(members))
        if not len(unsolved):
            assert old
            self._record.kept(members, old, wanted, was_replayed=earlier is not None)
            self._record.count(members, old, wanted)
            if earlier or len(stored) > _SCATTERED:
                self._store(earlier or Replay.of(puzzle, members, old))
            return len(wanted)

        new = Replay.of_solver(puzzle, members.take(unsolved), self._deadline, _BLOCK_NUMBERS)
        if (solved := len(new.members)) < len(unsolved):  # The rest goes into the next piece.
            reached = range(unsolved[solved])
            members, unsolved = members.take(reached), unsolved[:solved]
            wanted, old = wanted[: np.searchsorted(wanted, len(reached))], old and old.take(reached)
        if old:
            kept = np.setdiff1d(wanted, unsolved)
            self._record.kept(members, old, kept, was_replayed=earlier is not None)
        self._weigh(Piece(members, wanted, stored), old, unsolved, new)
        return len(wanted)

    def _is_reused_unread(self, piece: Piece) -> bool:
        """A built-in puzzle's block tells all that a report needs, if it has only answers."""
        if self._task.force or not (self._engine.is_compiled and len(piece.stored) == 1):
            return False
        (stored,), puzzle = piece.stored, self._puzzle
        block = stored.block
        is_current = (
            block.has_validator_of(puzzle) and block.solver_version == puzzle.solver_version
        )
        return (
            stored.is_intact
            and is_current
            and block.solved == len(piece.wanted) == len(piece.members)
        )

    def _unsolved(self, piece: Piece, old: Contents) -> Places:
        task, count = self._task, len(piece.members)
        needs_solving = np.full(count, task.force)
        needs_solving[list(old.withheld)] = True
        if not task.any_solver:
            needs_solving[list(old.with_solver(self._puzzle.solver_version).solvers)] = True
        wanted = as_array(piece.wanted)
        missing = np.array([i for i, why in old.withheld.items() if why.code == MISSING.code], int)
        unsolved = np.union1d(wanted[needs_solving[wanted]], missing)
        return range(count) if len(unsolved) and self._engine.is_compiled else unsolved

    def _weigh(self, piece: Piece, old: Contents | None, solved: Places, new: Replay) -> None:
        """Weigh the solver's results against the stored ones, so that nothing verified is lost."""
        members, wanted, stored = piece
        before = old and old.take(solved)
        rejected = new.rejections | (new.refuted_by(before) if before else {})
        results = new.contents.without(rejected) if rejected else new.contents
        contents = old.replacing(solved, results) if old else results
        failures = {solved[i]: (verdict, i) for i, verdict in rejected.items()}
        self._record.solved(members, wanted, new.contents, failures)

        block = new.block() if contents is new.contents else None
        self._record.count(members, contents, wanted, block)
        if old and before and any(map(before.batch.holds, rejected)):
            # A solver that would lose a stored result is only trusted to fill the gaps.
            gaps = [i for i in before.withheld if i not in rejected or not before.batch.holds(i)]
            places = np.array(sorted(gaps), int)
            contents = (
                old.replacing(as_array(solved)[places], results.take(places)) if gaps else old
            )
            block = Replay.of(self._puzzle, members, contents).block()
            if block.checksum == stored[0].block.checksum:
                return  # It stays as it is, and goes on naming the job that verified it.
        elif before:
            self._record.changes(new.members, before, results)
        self._store(block or Replay.of(self._puzzle, members, contents))

    def _audit(self, stored: Shelved, wanted: Places) -> None:
        puzzle, block, members = self._puzzle, stored.block, stored.members
        if not stored.is_intact:
            raise DamagedBlock("The stored block fails its checksum, or was found damaged before.")
        contents, is_stale = stored.contents, not block.has_validator_of(puzzle)
        if len(contents.batch) != len(members) or not block.describes(contents):
            raise DamagedBlock("The stored answers are not the ones that were verified.")
        if not stored.is_usable:
            if is_stale:
                aside = replace(contents, withheld=dict.fromkeys(range(len(members)), SET_ASIDE))
                self._store(sealed(puzzle, members, aside, encode(aside)))
            return

        if not self._engine.is_compiled:  # The rest of the block may be another shard's.
            part = range(wanted[0], wanted[-1] + 1)
            members, contents = members.take(part), contents.take(part)
            wanted = as_array(wanted) - part.start
        if is_stale:
            self._store(replay := Replay.revalidated(puzzle, members, contents))
            contents = replay.contents
        else:
            known = contents.withheld
            contents = replace(contents, withheld=known | set_aside(puzzle, members))
            solutions = self._engine.count(members, contents.withheld)
            withheld = contents.withheld | rejections(puzzle, members, contents, solutions)
            if withheld != known:  # Its bytes are as they were stored, so this is no damage.
                contents = replace(contents, withheld=withheld)
                self._store(Replay.of(puzzle, members, contents))
        self._record.kept(members, contents, wanted, was_replayed=True)
        self._record.count(members, contents, wanted, block if self._engine.is_compiled else None)

    def _store(self, verified: Replay | Block) -> None:
        block = verified.block() if isinstance(verified, Replay) else verified
        self._turn.new.append(block)
        self._turn.findings.stored_bytes += len(block.payload) + len(block.members)
