from coins import order

print("Returns:", list(order(*map(int, input().split()))))
