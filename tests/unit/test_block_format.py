import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from db.errors import DamagedBlock
from db.results.addressing import key_of, numbers_in, read_members, write_members
from db.results.block_format import Block
from db.results.contents import Contents, decode, encode
from gridproof import Impossible, Verdict, registry
from gridproof.engine.batch import Batch
from gridproof.engine.members import Members
from gridproof.engine.sweeping import engine_for
from gridproof.space import Run
from tests.support.sweeps import turn

numbers = st.one_of(st.integers(0, 255), st.integers(0, 2**32), st.integers(-(2**63), 2**63 - 1))
results = st.one_of(
    st.lists(numbers, min_size=1, max_size=9),
    st.just(Impossible({"why": [1, 10**100]}, "Because.")),
)


@given(st.lists(results, min_size=1, max_size=5), st.sampled_from([1, 2]))
def test_any_results_come_back_as_they_went_in(given_results, width):
    batch = decode(encode(Contents(Batch.of(given_results, width)))).batch
    assert batch.results() == [batch.result(i) for i in range(len(batch))] == given_results


@given(st.sets(st.integers(0, 11), min_size=1))
def test_dropping_results_leaves_the_others_and_their_shared_strands(dropped):
    batch = engine_for(registry.get("lilypads")).solve(Run((3, 4), 0, 12))
    rest = Contents(batch).without(dict.fromkeys(dropped, Verdict.reject("a", "A."))).batch
    assert [rest.result(i) for i in range(12)] == [
        Impossible() if i in dropped else batch.result(i) for i in range(12)
    ]
    assert len(rest.numbers) <= len(batch.numbers) * (len(dropped) < 12)


@pytest.fixture(scope="module")
def block():
    return turn(registry.get("lilypads"), [Run((3, 3), 0, 9)]).new[0]


@pytest.mark.parametrize("field", Block._fields[: Block._fields.index("damaged")])
def test_the_checksum_covers_every_field(block, field):
    value = getattr(block, field)
    assert block.is_intact()
    assert not block._replace(
        **{field: value + 1 if isinstance(value, int) else value[1:]}
    ).is_intact()


@pytest.mark.parametrize(
    "damage",
    [
        lambda payload: payload[:-3],
        lambda payload: payload[5:],
        lambda payload: b"",
        lambda payload: payload.replace(b'"length":9', b'"length":10'),
        lambda payload: payload.replace(b'"length":9', b'"length":[200,-146]'),
        lambda payload: payload.replace(b'"strands":6,"length":9', b'"strands":3,"length":18'),
        lambda payload: payload.replace(b"|u1", b"|O8"),
    ],
)
def test_bytes_that_do_not_add_up_never_reach_a_kernel(block, damage):
    with pytest.raises(DamagedBlock):
        decode(zstandard.compress(damage(zstandard.decompress(block.payload))))
    with pytest.raises(DamagedBlock):
        decode(block.payload[:-3])


edges = st.builds(
    lambda sign, power, step: sign * 256**power + step,
    st.sampled_from([-1, 1]),
    st.integers(0, 210),
    st.integers(-1, 1),
)
positions = st.lists(st.one_of(st.integers(), edges), min_size=1, max_size=3).map(tuple)


@given(st.lists(positions, min_size=2))
def test_keys_sort_as_their_numbers_do_and_give_them_back(given_positions):
    assert list(map(numbers_in, sorted(map(key_of, given_positions)))) == sorted(given_positions)


@given(st.sets(st.tuples(st.integers(0, 2), st.one_of(st.integers(0, 9), edges)), min_size=1))
def test_members_come_back_as_they_went_in_and_each_is_found(addresses):
    addresses = sorted(addresses)
    members = read_members(key_of(addresses[0]), write_members(Members.of(addresses)), 0)
    assert (list(members), members.last) == (addresses, addresses[-1])
    for probe in {(a, b + step) for a, b in addresses for step in (-1, 0, 1)}:
        assert members.place_of(probe) == (addresses.index(probe) if probe in addresses else None)


def test_the_bytes_of_a_key_never_change():
    assert key_of((3, 0, -1, 256)).hex(" ") == "80 01 03 80 00 7f ff ff 80 02 01 00"
    assert numbers_in(b"no key") == numbers_in(b"\x80") == ()
