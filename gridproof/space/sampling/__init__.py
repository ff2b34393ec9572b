"""Choose the instances most likely to break a solution. docs/sampling.md states the rules."""

from gridproof.space.sampling.drawing import Sample, chosen, draw, small_instance
from gridproof.space.sampling.shrinking import shrink
from gridproof.space.sampling.summary import Summary

__all__ = ["Sample", "Summary", "chosen", "draw", "shrink", "small_instance"]
