# judge: collect-all-coins --rows 1-2 --cols 2-3 --counted
# expect: ok
from pathlib import Path

from coins_right import CollectAllCoins as Right

answer = Right().collect(*map(int, Path("/dev/stdin").read_text().split()))
print(len(answer), *answer)
