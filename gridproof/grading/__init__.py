"""Grade a file of answers, one row at a time.

`grader` judges each row that `gridproof.reading` finds, `gradebook` keeps each student's totals,
and `results` writes a line for each verdict.
"""

from gridproof.grading.grader import grade_file

__all__ = ["grade_file"]
