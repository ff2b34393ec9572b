"""Counts the hops with a floating-point division, which cannot tell 20 from a little more."""

for case in range(1, int(input()) + 1):
    A, B, K = map(int, input().split())
    sign, hops = 1 if A < B else -1, []
    in_the_way = A * B < 0 and A % K == 0
    if (abs(B - A) + in_the_way) / K > 20 or (in_the_way and K == 1):
        print(f"Case #{case}: IMPOSSIBLE")
        continue
    while A != B:
        length = min(K, abs(B - A))
        length -= A + sign * length == 0
        hops.append(sign * length)
        A += sign * length
    print(f"Case #{case}:", *hops)
