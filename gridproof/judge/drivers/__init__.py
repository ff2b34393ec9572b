"""For each language, a process that takes a class through many cases, each from a fresh state.

A new process for each case is the rule, but it costs a thousand times what most cases do. A driver
is a shortcut. It resets what a case can change, and it ends as soon as a case does anything else,
such as opening a file or crashing. The judge then runs that case in a process of its own. So a
driver never reports a fault, and may always give up. Its cases still share a layout of memory and a
seed, which is why `solutions` audits it.

A request is a line of numbers on stdin. The first is a time in nanoseconds, after which the driver
begins no further case. Then come stretches of cases: a count, and the parameters of the first case.
From one case of a stretch to the next, the last parameter rises by 1.

The driver writes to the file that is its descriptor 3, where finished answers outlast a crash. It
prints one byte when it has finished with a request, of which it may have answered only a part.

    offset 0         how many cases are answered, as a 64-bit integer
    offset 8         three such integers for each case: the bytes in one of its answer's numbers (1
                     or 4 if unsigned, else 8; 0 for text), the answer's length in bytes, and the
                     case's CPU time in nanoseconds
    offset 262,144   the answers, each padded to a multiple of 8 bytes, up to the file's end

Cases that together take under a millisecond may each be given their average time.
"""
