"""Verified results: the blocks that hold them, their format, and what they cover."""
