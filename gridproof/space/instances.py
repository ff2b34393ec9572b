"""SCAFFOLDING: this goes with `legacy`."""

from gridproof.space.legacy import is_square

__all__ = ["is_square"]
