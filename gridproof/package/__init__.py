"""Kattis problem packages, and the mutation test of a validator. Both build on the judge.

`package` puts the files together, and `folder` writes them. The tests' `cases` come from the
puzzle's sample and from the `trials` of wrong solutions. The `validators` are `scripts`, each of
which is `standalone` with the puzzle's own code added.
"""
