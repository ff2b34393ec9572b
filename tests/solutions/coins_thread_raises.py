# judge: collect-all-coins --rows 1-2 --cols 2-3 --counted
# expect: malformed at 2,2
import threading

from coins_right import CollectAllCoins as Right


def main():
    answer = Right().collect(*map(int, input().split()))
    print(len(answer), answer[0], *answer[1:])


threading.Thread(target=main).start()
