// judge: collect-all-coins --rows 1 --cols 1-2
// expect: ok
// As published: a region for the editor to cut, and 200 MB of stack within the memory limit.
#include <vector>
using namespace std;
// BEGIN CUT HERE
#include "../my_debug.h"
// END CUT HERE

int descend(int depth) {
    volatile char frame[1000];
    frame[0] = 0;
    return depth ? descend(depth - 1) + frame[0] : 0;
}

struct CollectAllCoins {
    vector<int> collect(int R, int C) {
        vector<int> order;
        for (int c = descend(200000); c < C; c++) order.push_back(c);
        return order;
    }
};
