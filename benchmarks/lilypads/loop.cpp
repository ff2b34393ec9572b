// Run the Lilypads class on every instance up to SIDE × SIDE, on CORES cores, and check nothing.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "solution.cpp"

int main(int, char** words) {
    const int side = atoi(words[1]), cores = atoi(words[2]);
    for (int core = 0; core < cores; core++) {
        if (fork()) continue;
        volatile int last;  // Keeps the compiler from dropping the work.
        for (int R = 1, size = 0; R <= side; R++)
            for (int C = 1; C <= side; C++)
                if ((R + size++) % cores == core)
                    for (int start = 0; start < R * C; start++)
                        last = Lilypads().traverse(R, C, start / C, start % C).back();
        return last < 0;
    }
    int status, failed = 0;
    while (wait(&status) > 0) failed |= status;
    return failed != 0;
}
