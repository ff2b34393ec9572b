import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridproof.engine.checking import read_answer
from gridproof.errors import InvalidInput, MalformedAnswer
from services.api.check_body import parse

numbers = st.integers(-5, 2**63 - 1)
junk = st.sampled_from([None, True, 1.5, "1", {}, {"answer": [1]}, [], [1], [1, 2, 3], [[1, 2], 3]])
pairs = st.lists(numbers, min_size=2, max_size=2)


def read(answer):
    try:
        return read_answer(answer)
    except MalformedAnswer:
        return "malformed"


@given(st.lists(numbers) | st.lists(pairs) | st.lists(numbers | pairs | junk, max_size=4) | junk)
def test_a_streamed_answer_reads_as_a_loaded_one(answer):
    body = parse(json.dumps({"answer": answer, "params": {"R": 1, "answer": [[]]}}).encode())
    assert body["params"] == {"R": 1, "answer": [[]]}
    assert read(body["answer"]) == read(answer)


@pytest.mark.parametrize("item", [b"[]", b"{}", b"[7,7]", b"-700", b'"ab"'])
def test_an_item_takes_no_more_than_a_pointer_for_each_number(item, monkeypatch):
    monkeypatch.setattr("services.api.check_body._SMALL_BYTES", 1024)
    body = b'{"answer": [%s]}' % b",".join([item] * 20_000)
    tracemalloc.start()
    parse(body)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25 * 20_000


@pytest.mark.parametrize(
    "body",
    [
        b'{"answer": [1, ',
        b'{"answer": [[], ',
        b"[" * 5000,
        b'{"answer": "\xff"}',
        b"[1e99999999999999999999]",
        b"[%s]" % (b"9" * 5000),
    ],
    ids=range(6),
)
def test_a_body_that_is_broken_or_bulky_elsewhere_is_refused(body):
    with pytest.raises(InvalidInput):
        parse(body)
