from coins import order


class CollectAllCoins:
    def collect(self, R, C):
        print("thinking")
        return tuple(order(R, C))


if __name__ == "__main__":
    raise SystemExit("This is the author's own test.")
