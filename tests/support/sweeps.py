"""Turns of a sweep without a store, for tests of what they make of blocks."""

from gridproof.engine.members import Members
from workers.kinds.sweep import pipeline


def turn(puzzle, runs, stored=(), kind="solve", **options):
    spans = [Members.of_run(run).span for run in runs]
    return getattr(pipeline, kind)(puzzle, pipeline.Task(spans, stored=list(stored), **options))


def codes(findings):
    return [failure.code for failure in findings.failures.entries]
