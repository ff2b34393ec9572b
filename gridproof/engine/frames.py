"""The one protocol for child processes: a plug-in's host, and the judge's drivers.

A message is a series of frames and then an END frame. A frame is a header and the bytes of one or
more values, most of which are answers. The C++ driver writes the same frames.

This file is copied into the judge's sandbox, so it imports nothing of gridproof.
"""

import json
import operator
import os
import struct
import sys
from array import array
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import IO, Any, BinaryIO

#: A frame's kind, how many values follow, and the size in bytes of each.
HEADER = struct.Struct("=qqq")


class Frame(IntEnum):
    END = 0
    """In place of a size it has the child's exit status, or minus the signal that ended it."""
    UINT8 = 1
    UINT32 = 2
    INT64 = 3
    TEXT = 4
    """A list that holds something other than 64-bit integers, written out."""
    NOT_A_LIST = 5
    """The name of the type that was returned instead."""
    JSON = 6
    """Anything but an answer. Only a plug-in's host uses it."""
    TIME = 7
    """The slowest case so far: its position as the count, and its CPU microseconds as the size."""
    FAILURE = 8
    """What a plug-in raised, in words. It ends its message, in place of END."""


class CallFailed(Exception):
    """The message ended with a FAILURE frame."""


#: The frames that hold numbers, narrowest first, with the code that `array` and NumPy know them by.
TYPECODES = {Frame.UINT8: "B", Frame.UINT32: "I", Frame.INT64: "q"}
_KINDS = {array(typecode).itemsize: kind for kind, typecode in TYPECODES.items()}
# These skip most of what `dumps` and `loads` do before they begin, which dwarfs a short value.
_from_json = json.JSONDecoder().raw_decode
_to_json = json.JSONEncoder(allow_nan=False).encode


def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Return stdin and stdout. From now on, other code finds stdin empty and prints to stderr."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def frame(kind: Frame, payload: bytes) -> bytes:
    return HEADER.pack(kind, 1, len(payload)) + payload


def end_frame(status: int = 0) -> bytes:
    return HEADER.pack(Frame.END, 0, status)


def packed(numbers: Sequence[Any]) -> "array[int] | None":
    """The narrowest array that holds these, or None unless all are 64-bit integers."""
    for typecode in TYPECODES.values():
        try:  # bytearray() converts several times as fast as array() or bytes()
            return array(typecode, bytearray(numbers) if typecode == "B" else numbers)
        except (OverflowError, TypeError, ValueError):
            continue
    return None


def value_frame(value: Any) -> bytes:
    """An array of numbers, NumPy's or the standard library's, or else JSON data."""
    if hasattr(value, "itemsize"):
        return frame(_KINDS[value.itemsize], value.tobytes())
    return frame(Frame.JSON, _to_json(value).encode())


def read_values(pipe: IO[bytes]) -> Iterator[Any]:
    """The values of one message of `value_frame`s. Raises EOFError if the pipe closes first."""
    while len(header := pipe.read(HEADER.size)) == HEADER.size:
        kind, _, size = HEADER.unpack(header)
        if kind == Frame.END:
            return
        if len(payload := pipe.read(size)) < size:
            break
        if kind == Frame.FAILURE:
            raise CallFailed(payload.decode())
        typecode = TYPECODES.get(kind)
        yield array(typecode, payload) if typecode else _from_json(payload.decode())[0]
    raise EOFError


def answer_frame(answer: Any) -> bytes:
    """Whatever a solution returned, in a form from which the judge can say what is wrong."""
    if hasattr(answer, "tolist"):  # an array
        answer = answer.tolist()
    if not isinstance(answer, list | tuple | range):
        return frame(Frame.NOT_A_LIST, type(answer).__name__.encode())
    has_booleans = operator.countOf(map(type, answer), bool)  # an array would take True for 1
    if not has_booleans and (numbers := packed(answer)) is not None:
        return value_frame(numbers)
    sys.set_int_max_str_digits(0)
    return frame(Frame.TEXT, ascii(answer).encode())
