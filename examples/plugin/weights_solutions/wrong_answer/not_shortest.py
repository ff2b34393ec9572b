"""Takes the lightest weights, and leaves out one. That is valid, but seldom the fewest."""

from math import isqrt

for _ in range(int(input())):
    N, K = map(int, input().split())
    last = (isqrt(8 * N - 7) + 1) // 2
    spare = last * (last + 1) // 2 - N
    print(*([-1] if last > K else [1, spare - 1] * (spare > 1) + [spare + 1, last]))
