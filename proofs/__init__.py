"""Z3 proves that the constructions are legal on grids of every size: see docs/verification.md."""
