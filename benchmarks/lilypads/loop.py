"""Run the Lilypads class on every instance up to SIDE × SIDE, on CORES cores, and check nothing."""

import os
import sys
from importlib import import_module
from itertools import product

side, cores = map(int, sys.argv[1:])
solution = import_module("solution").Lilypads
for core in range(cores):
    if os.fork() == 0:
        for size, (R, C) in enumerate(product(range(1, side + 1), repeat=2)):
            if (R + size) % cores == core:
                for r0, c0 in product(range(R), range(C)):
                    solution().traverse(R, C, r0, c0)
        sys.exit()
sys.exit(any(os.wait()[1] for _ in range(cores)))
