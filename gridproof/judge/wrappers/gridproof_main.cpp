// Reads the parameters of a case from each line, and prints what the solution's class answers.

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gridproof_call.hpp"

#ifdef GRIDPROOF_DRIVER  // gridproof's own judge adds a faster way through many cases.
#include GRIDPROOF_DRIVER
#endif

namespace gridproof_wrapper {

static FILE *input, *output;

// From here on, the solution finds stdin empty, and what it prints goes to stderr.
bool take_streams() {
    input = fdopen(fcntl(STDIN_FILENO, F_DUPFD, 0), "r");
    output = fdopen(fcntl(STDOUT_FILENO, F_DUPFD, 0), "w");
    return freopen("/dev/null", "r", stdin) && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
}

template <class Number>
static void print_numbers(const Answer& answer) {
    const Number* numbers = static_cast<const Number*>(answer.items);
    fputc('[', output);
    for (unsigned long i = 0; i < answer.count; i++)
        fprintf(output, i ? ", %lld" : "%lld", static_cast<long long>(numbers[i]));
    fputc(']', output);
}

static void print(const Answer& answer) {
    if (answer.item_bytes == 1) fwrite(answer.items, 1, answer.count, output);
    else if (answer.item_bytes == 4) print_numbers<int>(answer);
    else print_numbers<long long>(answer);
    fputc('\n', output);
}

static void fail_on_exit() {
    fflush(stdout);
    fputs("It exited instead of returning an answer.\n", stderr);
    _exit(1);
}

void run(Solve solve) {
    atexit(fail_on_exit);
#ifdef GRIDPROOF_DRIVER
    if (getenv("GRIDPROOF_DRIVE")) drive(solve, fileno(input), fileno(output));
#endif
    while (true) {
        long long parameters[PARAMETERS];
        for (long long& value : parameters)
            if (fscanf(input, "%lld ", &value) != 1) _exit(0);
        fflush(output);
        if (feof(input) || fork() == 0) {  // The last case needs no process of its own.
            solve(parameters, print);
            fflush(stdout);
            _exit(fflush(output) != 0);
        }
        int status;
        if (waitpid(-1, &status, 0) < 0 || status) _exit(1);
        fputc('\0', output);
    }
}

}  // namespace gridproof_wrapper

// This gives way to the solution's `main`, if it has one. Neither is ever reached.
__attribute__((weak)) int main() {}
