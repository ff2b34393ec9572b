"""A block: the stored results of some instances, few enough that a lookup decodes little."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

import xxhash
from pydantic_core import to_json

from db.errors import DamagedBlock
from db.results.addressing import key_of, numbers_in, read_members, write_members
from db.results.contents import SET_ASIDE, Contents, decode, encode
from gridproof.engine.members import Members, Places
from gridproof.puzzle import Puzzle
from gridproof.verdict import UNPROVEN

FORMAT = 2

#: What a block counts. Each of its instances is in exactly one of these, unless it is set aside.
COUNTS = ("solved", "impossible", "asserted", "failed", "unproven")

_counts_of: Callable[["Block"], tuple[int, ...]] = attrgetter(*COUNTS)
_LAST_TIME = 2**37  # Later than this, a time cannot be written as a date.


class Block(NamedTuple):
    """A row of the `blocks` table. The checksum covers every field before it."""

    puzzle: str
    key: bytes
    format: int = FORMAT
    solver_version: int = 0
    validator_version: int = 0
    solved: int = 0
    impossible: int = 0
    failed: int = 0
    unproven: int = 0
    searched: int = 0
    asserted: int = 0
    digest: bytes = b""
    payload: bytes = b""
    members: bytes = b""
    checksum: bytes = b""
    counts_copy: str = ""
    """Sums in SQL cannot check a checksum. With this copy, they still leave damaged counts out."""
    damaged: bool = False
    job_id: str = ""
    verified_at: float = 0

    def holding(
        self, members: Members, contents: Contents, payload: bytes, checks_certificates: bool
    ) -> "Block":
        """A sealed block of the same puzzle and validator, with these results."""
        return self._replace(
            key=key_of(members.first),
            format=FORMAT,
            solver_version=contents.solver,
            **_counts(contents, checks_certificates),
            digest=contents.digest(),
            payload=payload,
            members=write_members(members),
        ).sealed()

    def sealed(self) -> "Block":
        """The same block with its checksum and its copy filled in."""
        described = [self.puzzle, *numbers_in(self.key), *self[2:10]]
        if self.asserted:  # Blocks are older than this count, and their checksums lack it.
            described.append(self.asserted)
        covered = to_json(described), self.digest, self.payload, self.members[len(self.key) :]
        checksum = xxhash.xxh3_128_digest(b"".join(covered))
        return self._replace(checksum=checksum, counts_copy=self._counts_in_words())

    def is_intact(self) -> bool:
        """A field is None if what the database holds for it has the wrong type."""
        if None in self or self.damaged or not self.members.startswith(self.key):
            return False
        return 0 <= self.verified_at < _LAST_TIME and self == self.sealed()

    def has_validator_of(self, puzzle: Puzzle) -> bool:
        """What today's validator has passed is served, whichever solver found it."""
        return self.format <= FORMAT and self.validator_version == puzzle.validator_version

    def instances(self) -> Members | None:
        """None if even they are damaged."""
        count = sum(_counts_of(self)) if self.counts_copy == self._counts_in_words() else 0
        members = read_members(self.key or b"", self.members or b"", max(1, count))
        try:
            return members if not members or members.is_run or len(members.table) else None
        except DamagedBlock:
            return None

    def contents(self) -> Contents:
        return decode(self.payload, self.solver_version)

    def describes(self, contents: Contents) -> bool:
        """Whether its counts and its digest are those of these contents."""
        counts = _counts(contents, self._checks_certificates(contents))
        return self._replace(**counts, digest=contents.digest()) == self

    def part(self, places: Places) -> "Block":
        """A block with only some of its instances. It needs no replay, as no answer has changed."""
        members = self.instances()
        assert members
        if len(places) == len(members):
            return self
        members = members.take(places)
        if not self.is_intact():
            named = Block(self.puzzle, key_of(members.first), members=write_members(members))
            return named.sealed()._replace(damaged=True, job_id=self.job_id)
        whole = self.contents()
        payload = encode(whole.take(places))
        part = decode(payload, self.solver_version)
        if (part.batch.strand_hashes() != whole.batch.strand_hashes()[:, places]).any():
            raise DamagedBlock("A part of a block does not have the answers of the whole.")
        return self.holding(members, part, payload, self._checks_certificates(whole))

    def _counts_in_words(self) -> str:
        return " ".join(map(str, (self.puzzle, *_counts_of(self))))

    def _checks_certificates(self, contents: Contents) -> bool:
        """Whether the puzzle did when this was stored. It may not be at hand now."""
        return bool(_counts(contents, checks_certificates=True)["asserted"] == self.asserted)


def _counts(contents: Contents, checks_certificates: bool) -> dict[str, Any]:
    withheld, claims = contents.withheld, contents.batch.claims
    served = claims.keys() - withheld.keys()
    uncertified = (i for i in served if not checks_certificates or claims[i].certificate is None)
    asserted = sum(contents.solutions_at(i) != 0 for i in uncertified)
    codes = [verdict.code for verdict in withheld.values()]
    searched = enumerate(contents.solutions or ())
    return {
        "solved": len(contents.batch) - len(served) - len(withheld),
        "impossible": len(served) - asserted,
        "asserted": asserted,
        "failed": len(withheld) - codes.count(UNPROVEN) - codes.count(SET_ASIDE.code),
        "unproven": codes.count(UNPROVEN),
        "searched": sum(count is not None and i not in withheld for i, count in searched),
    }
