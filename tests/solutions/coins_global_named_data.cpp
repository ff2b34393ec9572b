// judge: collect-all-coins --rows 1-3 --cols 1-3
// expect: ok
// Right, and compiles as C++11, which Topcoder used.
#include <bits/stdc++.h>
using namespace std;

int data[4];

struct CollectAllCoins {
    vector<int> collect(int R, int C) {
        vector<int> order;
        if (R % 2 == 0 && C % 2 == 0) return order;
        int lines = C % 2 ? R : C, length = C % 2 ? C : R;
        for (int i = 0; i < lines; i++)
            for (int first = 0; first < (i ? 2 : 1); first++)
                for (int x = first; x < length; x += i ? 2 : 1)
                    order.push_back(C % 2 ? i * C + x : x * C + i);
        data[0] = R;
        return order;
    }
};
