"""Solves the quadratic equation in floating point, which has only 53 bits."""

from math import sqrt

for _ in range(int(input())):
    N, K = map(int, input().split())
    if K * (K + 1) // 2 < N:
        print(-1)
        continue
    count = int((2 * K + 1 - sqrt((2 * K + 1) ** 2 - 8 * N)) / 2)
    rest = N - count * (2 * K - count + 1) // 2
    print(*[rest, rest] * (rest > 0), *[K - count + 1, K] * (count > 0))
