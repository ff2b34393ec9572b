"""Turn what a sweep sees of some results into its findings."""

import hashlib
import heapq
from collections.abc import Iterable, Mapping
from itertools import takewhile

import numpy as np
import xxhash
from pydantic_core import to_json

from db.errors import DamagedBlock
from db.results import lookup
from db.results.block_format import Block
from db.results.contents import SET_ASIDE, Contents
from gridproof.domain import Domain
from gridproof.engine.checking import replayable
from gridproof.engine.members import Members, Places, as_array
from gridproof.engine.sweeping import engine_for
from gridproof.findings.findings import LISTED, Rank, rank_of
from gridproof.findings.reports import Failure
from gridproof.findings.sweep import Change, Damage, SweepFindings
from gridproof.puzzle import Answer, Impossible, Puzzle
from gridproof.space import Params
from gridproof.verdict import UNPROVEN, Verdict

_LONGEST_TEXT = 20_000
#: How many numbers, or characters, of a changed answer are shown.
_SHOWN_NUMBERS, _SHOWN_CHARACTERS = 12, 60
#: An address of any size is hashed as its remainders modulo this prime.
_PRIME = 2**61 - 1


class Recorder:
    """Places count among the members that each method is given."""

    def __init__(self, puzzle: Puzzle, notes_bounds: bool = False) -> None:
        self._puzzle, self._notes_bounds = puzzle, notes_bounds
        self._standard, self._is_compiled = Domain.standard(puzzle), engine_for(puzzle).is_compiled
        self.findings = SweepFindings(has_objective=puzzle.objective is not None)
        if extent := self._standard.known_extent:
            self.findings.standard_instances = extent.instances

    def whole_block(self, members: Members, block: Block) -> None:
        """A built-in puzzle's block of nothing but answers is reused."""
        self.findings.reused += block.solved
        self.findings.searched += block.searched
        self.findings.digest += self._digest_of_block(members, block.digest)
        self._accept(members, block.solved)
        self._cover(members)

    def kept(
        self, members: Members, contents: Contents, places: Places, was_replayed: bool
    ) -> None:
        """Stored results were not solved again."""
        if not was_replayed:
            self.findings.reused += len(places)
            return
        self._add_work(members, contents, range(len(members)) if self._is_compiled else places)
        withheld = {i: (why, i) for i, why in contents.withheld.items() if why != SET_ASIDE}
        self._list(members, places, contents, withheld)

    def solved(
        self,
        members: Members,
        wanted: Places,
        new: Contents,
        rejected: Mapping[int, tuple[Verdict, int]],
    ) -> None:
        """`rejected` has each verdict with the place of its result in `new`."""
        self._add_work(members, new, range(len(new.batch)))
        self._list(members, wanted, new, rejected)

    def count(
        self, members: Members, contents: Contents, wanted: Places, block: Block | None = None
    ) -> None:
        """Count each wanted result once. `block` spares hashing these contents again."""
        findings, served = self.findings, as_array(wanted)
        if contents.withheld:
            is_withheld = np.isin(served, list(contents.withheld))
            codes = [contents.withheld[place].code for place in served[is_withheld].tolist()]
            findings.unproven += codes.count(UNPROVEN)
            findings.rejected += len(codes) - codes.count(UNPROVEN) - codes.count(SET_ASIDE.code)
            served = served[~is_withheld]
        if claims := contents.batch.claims:
            claimed = claims.keys() & served.tolist()
            findings.proofs.update(contents.method_at(self._puzzle, place) for place in claimed)
        if solutions := contents.solutions:
            findings.searched += sum(solutions[place] is not None for place in served.tolist())
        if self._is_compiled:
            digest = block.digest if block else contents.digest()
            findings.digest += self._digest_of_block(members, digest)
        else:
            findings.digest += self._digest_of_each(members, contents, served)
        self._accept(members, len(served))
        aside = [i for i, why in contents.withheld.items() if why == SET_ASIDE]
        if self._notes_bounds and len(covered := np.setdiff1d(wanted, aside) if aside else wanted):
            self._cover(members.take(covered))

    def changes(self, members: Members, before: Contents, after: Contents) -> None:
        changed, text = before.batch.differences(after.batch), self._puzzle.text
        self.findings.changed += len(changed)
        for rank, params, place in self._smallest(members, changed):
            if self.findings.differences.would_keep(rank):
                old, new = before.batch.result(place, text), after.batch.result(place, text)
                shown = {"old": _excerpt(old, new), "new": _excerpt(new, old)}
                self.findings.differences.add(rank, Change(params=params, **shown))

    def damage(self, members: Members, cause: str) -> None:
        space = self._puzzle.space
        if not (named := [address for address in members if space.holds(address)]):
            self.lost(1)
            return
        members, verdict = Members.of(named), Verdict.reject(DamagedBlock.code, cause)
        first = space.instance_at(members.first)
        params = dict(zip("RC", size, strict=True)) if (size := space.size(first)) else first
        damage = Damage(rank_of(self._puzzle, first), members.span, len(members), params)
        self.findings.rejected += len(members)
        self.findings.damaged.append(damage)
        self._cover(members)
        for rank, params, _ in self._smallest(members, range(min(LISTED, len(members)))):
            self.findings.failures.add(rank, failure(self._puzzle, params, verdict))

    def lost(self, blocks: int) -> None:
        """Damaged blocks that name no instance count as one failure each."""
        self.findings.rejected += blocks
        self.findings.lost_blocks += blocks

    def _accept(self, members: Members, count: int) -> None:
        self.findings.accepted += count
        if self._puzzle.space.shared_by(members.first[:-1]) in self._standard:
            self.findings.standard_covered += count

    def _cover(self, members: Members) -> None:
        if self._notes_bounds:
            self.findings.widen(members.bounds(self._puzzle.space))

    def _add_work(self, members: Members, contents: Contents, places: Places) -> None:
        batch, space = contents.batch, self._puzzle.space
        if contents.withheld:
            places = np.setdiff1d(places, list(contents.withheld))
        moves = batch.lengths.take(batch.picks[0].take(as_array(places)))
        if self._puzzle.text or not space.size(space.shared_by(members.first[:-1])):
            self.findings.replayed += int(np.count_nonzero(moves))
        else:
            self.findings.steps += int(moves.sum())

    def _list(
        self,
        members: Members,
        wanted: Places,
        contents: Contents,
        failed: Mapping[int, tuple[Verdict, int]],
    ) -> None:
        places = failed.keys() & as_array(wanted).tolist() if failed else ()
        for rank, params, place in self._smallest(members, places):
            if self.findings.failures.would_keep(rank):
                verdict, source = failed[place]
                listed = failure(self._puzzle, params, verdict, contents, source)
                self.findings.failures.add(rank, listed)

    def _smallest(self, members: Members, places: Iterable[int]) -> list[tuple[Rank, Params, int]]:
        if not (ordered := sorted(places)):
            return []
        cases = members.take(np.array(ordered)).instances(self._puzzle.space)
        ranks = (rank_of(self._puzzle, params) for params in cases)
        return heapq.nsmallest(LISTED, zip(ranks, cases, ordered, strict=True))

    def _digest_of_block(self, members: Members, digest: bytes) -> int:
        named = " ".join(map(str, (self._puzzle.id, *members.first, ""))).encode() + digest
        return int.from_bytes(hashlib.sha256(named).digest())

    def _digest_of_each(self, members: Members, contents: Contents, places: Places) -> int:
        """A sum over instances, since which of them share a block depends on the store's past."""
        addresses = np.ascontiguousarray(members.table % _PRIME, "<i8")
        answers = np.ascontiguousarray(contents.batch.strand_hashes(np.dtype("<i8")).T)
        records = np.hstack((addresses.view(np.uint8), answers.view(np.uint8)))[as_array(places)]
        total = sum(
            map(xxhash.xxh3_128_intdigest, records.view(f"V{records.shape[1]}")[:, 0].tolist())
        )
        return total * (int.from_bytes(hashlib.sha256(self._puzzle.id.encode()).digest()) | 1)


def failure(
    puzzle: Puzzle,
    params: Params,
    verdict: Verdict,
    contents: Contents | None = None,
    place: int = 0,
) -> Failure:
    answer: list[int] | str | None = None
    if contents and contents.batch.holds(place):
        if not puzzle.text:
            answer = replayable(contents.batch.answer(place)) or None
        elif len(contents.batch.answer(place)) <= _LONGEST_TEXT:
            answer = lookup.text_at(contents, place)
    fields = {name: getattr(verdict, name) for name in ("code", "step", "message")}
    return Failure(params=params, answer=answer, **fields)


def _excerpt(result: Answer | Impossible, other: Answer | Impossible) -> str:
    """A result in one line. Of a long answer, it shows the part where the two begin to differ."""
    if isinstance(result, Impossible):
        return f"impossible {to_json(result.certificate).decode()}".removesuffix(" null")[:200]
    length = _SHOWN_CHARACTERS if isinstance(result, str) else _SHOWN_NUMBERS
    pairs = () if isinstance(other, Impossible) else zip(result, other, strict=False)
    alike = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    start = 0 if alike < length else alike - length // 3
    before, after = "…" * (start > 0), "…" * (start + length < len(result))
    if isinstance(result, str):
        return before + result[start : start + length] + after
    items = filter(None, (before, *map(str, result[start : start + length]), after))
    return f"{{{', '.join(items)} }}"
