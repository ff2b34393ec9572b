"""A Topcoder-style class that fills the top rows first, and leaves the others dark."""


class Lamps:
    def solve(self, N, K):
        black = [cell for cell in range(N * N) if sum(divmod(cell, N)) % 2 == 0]
        lit = set(black[:K])
        return [int(cell in lit) for cell in range(N * N)] if N <= K <= len(black) else []
