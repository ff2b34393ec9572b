"""Prove every built-in puzzle's construction. Exit with 1 unless all claims were proved."""

import sys

from gridproof import registry
from proofs.formulas import ProofFailed
from proofs.prover import prove


def main() -> int:
    failed = False
    for puzzle in registry.BUILTIN.values():
        print(puzzle.id)
        try:
            for claim in prove(puzzle.id, puzzle.part("construction")):
                print(f"  proved  {claim}", flush=True)
        except ProofFailed as failure:
            print(f"  FAILED  {failure}")
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
