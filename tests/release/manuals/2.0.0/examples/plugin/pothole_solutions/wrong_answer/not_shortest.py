"""Stops in front of the pothole even where it could hop over it."""

for case in range(1, int(input()) + 1):
    A, B, K = map(int, input().split())
    sign, hops = 1 if A < B else -1, []
    while A != B and len(hops) < 20:
        length = min(K, abs(B - A))
        is_in_reach = A * sign < -1 and (A + sign * length) * sign >= 0
        if is_in_reach and abs(B - A) < 10 * K:
            length = abs(A) - 1
        length -= A + sign * length == 0
        hops.append(sign * length)
        A += sign * length
    print(f"Case #{case}:", *(hops if A == B else ["IMPOSSIBLE"]))
