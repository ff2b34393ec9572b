"""The one protocol for child processes: a plug-in's host, and the judge's drivers.

A message is a series of frames and then an END frame. A frame is a header and the bytes of one or
more values, most of which are answers. The C++ driver writes the same frames.
"""

import operator
import os
import struct
import sys
from array import array
from enum import IntEnum
from typing import Any, BinaryIO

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


#: The frames that hold numbers, narrowest first, with the code that `array` and NumPy know them by.
TYPECODES = {Frame.UINT8: "B", Frame.UINT32: "I", Frame.INT64: "q"}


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


def numbers_frame(numbers: Any) -> bytes | None:
    """A sequence in the narrowest frame that holds it, or None unless all are 64-bit integers."""
    for kind, typecode in TYPECODES.items():
        try:
            return frame(kind, array(typecode, numbers).tobytes())
        except (OverflowError, TypeError):
            continue
    return None


def answer_frame(answer: Any) -> bytes:
    """Whatever a solution returned, in a form from which the judge can say what is wrong."""
    if hasattr(answer, "tolist"):  # an array
        answer = answer.tolist()
    if not isinstance(answer, list | tuple | range):
        return frame(Frame.NOT_A_LIST, type(answer).__name__.encode())
    has_booleans = operator.countOf(map(type, answer), bool)  # an array would take True for 1
    if not has_booleans and (numbers := numbers_frame(answer)):
        return numbers
    sys.set_int_max_str_digits(0)
    return frame(Frame.TEXT, ascii(answer).encode())
