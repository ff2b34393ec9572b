#include <cstdio>

int main() {
    int T;
    scanf("%d", &T);
    for (int t = 1; t <= T; t++) {
        int N, K;
        scanf("%d %d", &N, &K);
        if (K < N || K > (N * N + 1) / 2) {
            printf("Case #%d: IMPOSSIBLE\n", t);
            continue;
        }
        printf("Case #%d:\n", t);
        int spare = K - N;
        for (int r = 0; r < N; r++, puts(""))
            for (int c = 0; c < N; c++) putchar(r == c || ((r + c) % 2 == 0 && spare-- > 0) ? '*' : '.');
    }
}
