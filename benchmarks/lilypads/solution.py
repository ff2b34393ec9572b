"""A correct Lilypads class, written as in a contest and not tuned."""


def zigzag(n: int, start: int) -> list[int]:
    """Visit 0..n-1 from start, taking the two free ends in turn."""
    free = [i for i in range(n) if i != start]
    order, low = [start], start > 0
    while free:
        order.append(free.pop(0 if low else -1))
        low = not low
    return order


class Lilypads:
    def traverse(self, R: int, C: int, r0: int, c0: int) -> list[int]:
        if C == 1:
            return [n for r in zigzag(R, r0) for n in (r, 0)]
        answer = []
        for i in range(R):
            for c in zigzag(C, c0):
                answer += [(r0 + i) % R, c]
            c0 = answer[-1]
        return answer
