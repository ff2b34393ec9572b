"""Reads the parameters of a case from each line, and prints what the solution's class answers."""

import os
import sys

MODULE, CLASS, METHOD = "GRIDPROOF_MODULE", "GRIDPROOF_CLASS", "GRIDPROOF_METHOD"
PARAMETERS, ANSWERS_ARE_TEXT = int("GRIDPROOF_PARAMETERS"), bool(int("GRIDPROOF_TEXT"))


def main() -> None:
    *earlier, last = sys.stdin.read().splitlines() or [""]
    for line in earlier:
        if os.fork() == 0:
            answer_and_exit(line)
        if os.wait()[1]:
            sys.exit(1)
        os.write(1, b"\0")
    answer_and_exit(last)


def answer_and_exit(line: str) -> None:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.path.append(os.path.join(sys.path[0], *MODULE.split(".")[:-1]))  # noqa: PTH118
    try:
        __import__(MODULE)  # As a module, the solution does not run its own tests.
        solution = getattr(sys.modules[MODULE], CLASS)
        getattr(solution, METHOD)
        if line:
            answer = getattr(solution(), METHOD)(*map(int, line.split()))
            output.write(written(answer).encode() + b"\n")
    except BaseException as error:  # The traceback begins with the solution's own code.
        frames = error.__traceback__ and error.__traceback__.tb_next
        __import__("traceback").print_exception(type(error), error, frames)
        sys.stderr.flush()
        os._exit(1)
    output.flush()
    sys.stderr.flush()
    os._exit(0)


def written(answer: object) -> str:
    if hasattr(answer, "tolist"):
        answer = answer.tolist()
    if ANSWERS_ARE_TEXT:
        if isinstance(answer, str):
            return answer
        raise TypeError(f"It returned a value of type {type(answer).__name__}, not a str.")
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    if isinstance(answer, (list, tuple, range)):
        return ascii(list(answer))
    print(f"It returned a value of type {type(answer).__name__}, not a list of integers.")
    return ""  # Blank output is malformed.


if __name__ == "__main__":
    main()
