# judge: collect-all-coins --rows 1-2 --cols 2-3 --counted
# expect: ok
import os

from coins_right import CollectAllCoins as Right

R, C = map(int, os.read(0, os.fstat(0).st_size).split())
answer = Right().collect(R, C)
print(len(answer), *answer)
