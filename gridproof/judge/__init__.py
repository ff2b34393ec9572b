"""Run someone's solution on every instance, and find the smallest that breaks it.

uploads, submissions     a solution's files, as bytes and as sources in one of the `languages`
calls, wrappers          make a program of a Topcoder-style class
building                 makes a submission ready to run
workspace                runs one program: in the `sandbox`, as a `process` of the `launcher`
host                     tells a fault of the machine from one of the solution
step                     gives one input to one process, in one of the `formats`, for verdicts
referee                  rules on the answers
options, plan            what is asked for, and the build and the tasks that this comes to
solutions                take a class or a program through a task, step by step
driver, drivers          take a class through many cases faster, audited by real processes
judging, folders         work through all tasks on this machine, and through many submissions
"""
