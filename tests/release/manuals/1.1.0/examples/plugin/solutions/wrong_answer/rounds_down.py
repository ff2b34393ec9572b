"""Forgets that an odd grid has one more black cell than white ones."""

for t in range(1, int(input()) + 1):
    N, K = map(int, input().split())
    if not N <= K <= max(1, N * N // 2):
        print(f"Case #{t}: IMPOSSIBLE")
        continue
    black = [(r, c) for r in range(N) for c in range(N) if (r + c) % 2 == 0]
    lit = sorted(black, key=lambda cell: cell[0] != cell[1])[:K]
    print(f"Case #{t}:")
    for r in range(N):
        print("".join(".*"[(r, c) in lit] for c in range(N)))
