R, C = map(int, input().split())
while R:
    pass
