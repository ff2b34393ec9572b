"""Run someone's solution on every instance, and find the smallest that breaks it.

`building` makes a source in one of the `languages` ready to run. `plan` cuts the domain into tasks.
A task goes to a solution, which is a Topcoder-style class (`classes`) or a program (`programs`).
Either runs as a `process` under limits, perhaps in the `sandbox`, and shows its answers to the
`referee`, whose findings add up to a `report`.

`judging` works through the tasks on this machine's cores. A judge job gives them to workers.
"""
