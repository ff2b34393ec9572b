# judge: collect-all-coins --rows 1-2 --cols 2-3 --counted
# expect: ok
import resource

from coins_right import CollectAllCoins as Right

ceiling = resource.getrlimit(resource.RLIMIT_STACK)[1]
resource.setrlimit(resource.RLIMIT_STACK, (ceiling, ceiling))
answer = Right().collect(*map(int, input().split()))
print(len(answer), *answer)
