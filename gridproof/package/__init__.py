"""Kattis problem packages: their tests, validators and submissions. It builds on the judge."""
