"""Grade a file of answers, one row at a time.

`grader` judges each row that `gridproof.reading` finds, `roster` tells whose it is, `gradebook`
keeps each student's totals, and `results` writes a line for each verdict.
"""

from gridproof.grading.gradebook import GradedRow
from gridproof.grading.grader import Options, Progress, grade_file

__all__ = ["GradedRow", "Options", "Progress", "grade_file"]
