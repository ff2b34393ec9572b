"""Solve and audit jobs, which sweep through stored blocks."""
