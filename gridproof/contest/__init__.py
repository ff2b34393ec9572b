"""A contest's own formats, tests for a validator, and problem packages."""
