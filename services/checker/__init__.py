"""`gridproof checker`: a checker for other judges, with their arguments and exit codes.

A judge starts it once for every test, so it imports little and parses its own arguments.
"""

import os

from services.checker import kattis, testlib
from services.checker.ruling import FAILURE_STATUS, say

USAGE = f"""\
Usage: {testlib.USAGE}
       {kattis.USAGE}

Check one contestant's output for another judge. INPUT holds the puzzle's parameters, or cases in
a plug-in's own format. ANSWER is the jury's: it may be empty, but otherwise it must be right.

  testlib    Exits 0 accepted, 1 wrong answer, 2 wrong output format, 3 checker or jury failure.
             The reason goes to stderr and to REPORT, as XML with -appes.
  kattis     Reads the output on stdin. Exits 42 accepted, 43 wrong or malformed, 3 checker or
             jury failure. The reason goes to FEEDBACK_DIR/judgemessage.txt.
  --counted  Each answer begins with how many numbers follow.
"""

_PROTOCOLS = {"testlib": testlib.run, "kattis": kattis.run}


def main(argv: list[str]) -> int:
    # In a judge's call, which is longer, --help must not exit with 0: that means accepted.
    if len(argv) <= 3 and {"-h", "--help"}.intersection(argv):
        print(USAGE, end="")
        return 0
    words = [word for word in argv if word != "--counted"]
    if not words or words[0] not in _PROTOCOLS:
        say(f"FAIL The first argument must be {' or '.join(_PROTOCOLS)}.\n\n{USAGE}".rstrip())
        return FAILURE_STATUS
    # An empty answer loads NumPy, whose thread pool may not fit in a judge's limits.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return _PROTOCOLS[words[0]](words[1:], counted="--counted" in argv)
