def order(R, C):
    if R % 2 == C % 2 == 0:
        return
    lines, length = (R, C) if C % 2 else (C, R)
    for line in range(lines):
        for x in [*range(0, length, 2), *range(1, length, 2)] if line else range(length):
            yield line * C + x if C % 2 else x * C + line
