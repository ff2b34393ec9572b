"""For each language, the code that turns a Topcoder-style class into a program.

The program reads the parameters of a case from each line of its input, calls the class from a fresh
state, and prints its answer. A NUL byte stands between two answers. What the class prints goes to
stderr. On empty input the program only checks that the class and its method are there.

The judge runs this program and a package ships it, so both give the same verdict. Names that begin
with GRIDPROOF_ are filled in by `Submission.wrapped`.
"""
