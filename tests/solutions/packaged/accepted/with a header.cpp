#include "order.hpp"
#define int long long

struct CollectAllCoins {
    std::vector<int> collect(int R, int C) {
        puts("thinking");
        return order(R, C);
    }
};

main() { return 1; }
// BEGIN CUT HERE
This is an editor's test code.
// END CUT HERE
