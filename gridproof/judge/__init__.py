"""Run someone's solution on every instance, and find the smallest that breaks it.

`plan` cuts the domain into tasks and `judging` works through them in order, on all cores. A task
goes to a solution, which is a Topcoder-style class (`classes`) or any command (`commands`). Both
run as a `process` under limits and show their answers to the `referee`, whose findings add up to
the report.
"""
