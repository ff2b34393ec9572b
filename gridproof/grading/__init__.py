"""Grade a file of answers, one row at a time.

`answer_file` reads it, `identity` and `roster` tell whose each row is, `grader` judges it,
`gradebook` keeps each student's totals, and `grades` writes down the verdicts and the marks.
`preview` shows the roster before anything is judged.
"""
