"""Kattis problem packages, and the mutation test of a validator. Both build on the judge.

`package` puts the files together, and `folder` writes them. The tests come from `cases`, from the
`trials` of wrong solutions and from what a setter has `added`, and their answers from the `jury`.
`scripts` joins `standalone`, `programs` and the puzzle's own code into files that run anywhere.
"""
