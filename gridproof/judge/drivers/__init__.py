"""Programs that call a Topcoder-style class for the judge, one for each language.

A driver loads the solution and never calls it itself. For each request it forks a child that runs
the instances, each on a new object. A request therefore meets the globals as a fresh process does.
Java, which cannot fork, loads the class anew instead.

A request is a line `FIRST COUNT ARITY`, followed by `START STEP LENGTH` for the range of each
parameter. Instances are numbered through those ranges, with the last one changing fastest.

The reply is frames of answers and then an END frame. An END frame also says that loading is over.
A TIME frame comes before the answer of the case that it names.
What the solution prints goes to stderr, and it finds stdin empty.
"""
