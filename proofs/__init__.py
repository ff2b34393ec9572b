"""Proofs, by Z3, that the constructions are legal on grids of every size. See docs/proofs.md."""
