"""Choose the instances most likely to break a solution, where there are too many to try them all.

docs/sampling.md states the rules.
"""

from gridproof.sampling.drawing import Sample, draw, small_instance
from gridproof.sampling.own import chosen
from gridproof.sampling.shrinking import shrink
from gridproof.sampling.summary import Summary

__all__ = ["Sample", "Summary", "chosen", "draw", "shrink", "small_instance"]
