"""Programs that call a Topcoder-style class for the judge: one in Python and one in C++.

A driver loads the solution and never calls it itself. For each request, a line `R C FIRST COUNT`,
it forks a child that runs those instances, each on a new object. A request therefore meets the
globals as they are in a fresh process, at the price of a fork.

The reply is frames of answers and then an END frame. An END frame also says that loading is over.
What the solution prints goes to stderr, and it finds stdin empty.
"""

import struct
from enum import IntEnum

#: A frame's kind, how many answers follow, and the size in bytes of each.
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
