"""Grade a file of answers, one row at a time.

`class_file` reads it as the teacher chose, `identity` and `roster` tell whose each row is, `grader`
judges it, `gradebook` keeps each student's totals, and `grades` writes down the verdicts and the
marks. `preview` shows the reading before anything is judged.
"""
