"""Grade a file of answers, one row at a time.

`identity` and `roster` tell whose each row is, `grader` judges it, `gradebook` keeps each student's
totals, and `grades` writes down the verdicts and the marks. `preview` shows the roster by itself.
"""
