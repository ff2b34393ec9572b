"""Run someone's solution on every instance, and find the smallest that breaks it.

The verdict is the one that a fresh process for each input would get on a contest's judge.

    submissions, languages   a solution's files, and what each language needs
    wrappers                 make a program of a Topcoder-style class
    building                 makes a submission ready to run
    workspace                runs one program: in the `sandbox`, as a `process` of the `launcher`
    options, plan            what is asked for, and the tasks that this comes to
    solutions                take a class or a program through a task, in a contest's `formats`
    driver, drivers          take a class through many cases faster, with the same answers
    referee, findings        rule on the answers, and add up the verdicts
    judging, folders         work through all tasks on this machine, and through many submissions
"""
