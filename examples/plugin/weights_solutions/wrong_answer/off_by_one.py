"""Calls it impossible when it takes every single weight."""

from math import isqrt

for _ in range(int(input())):
    N, K = map(int, input().split())
    if K * (K + 1) // 2 <= N:
        print(-1)
        continue
    count = (2 * K - isqrt((2 * K + 1) ** 2 - 8 * N - 1)) // 2
    rest = N - count * (2 * K - count + 1) // 2
    print(*[rest, rest] * (rest > 0), *[K - count + 1, K] * (count > 0))
