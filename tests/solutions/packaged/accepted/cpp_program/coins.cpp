#include <cstdio>

void print_coins(int R, int C) {
    int lines = C % 2 ? R : C, length = C % 2 ? C : R;
    for (int line = 0; line < lines; line++)
        for (int first = 0; first < (line ? 2 : 1); first++)
            for (int x = first; x < length; x += line ? 2 : 1)
                printf("%d ", C % 2 ? line * C + x : x * C + line);
}
