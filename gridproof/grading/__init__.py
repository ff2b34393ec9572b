"""Grade a file of answers, one row at a time.

`grader` judges each row that `gridproof.reading` finds, `roster` tells whose it is, `gradebook`
keeps each student's totals, and `grades` writes down the verdict on each row.
"""
