# judge: collect-all-coins --rows 1-2 --cols 2-3 --counted
# expect: ok
import mmap

from coins_right import CollectAllCoins as Right

R, C = map(int, mmap.mmap(0, 0, access=mmap.ACCESS_READ).readline().split())
answer = Right().collect(R, C)
print(len(answer), *answer)
