"""Solve instances and replay answers: compiled for built-in puzzles, or in a plug-in's process.

`checking` handles one answer in plain Python, and `sweeping` a whole run of them. This file
imports nothing, so that checking one answer does not wait for NumPy.
"""
