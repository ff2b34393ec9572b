// judge: lilypads
// expect: wrong_length at 2,1,1,0
#include <vector>

inline std::vector<int> zigzag(int n, int start) {
    std::vector<int> order = {start};
    bool low = start > 0;
    for (int lo = 0, hi = n - 1; (int)order.size() < n; low = !low) {
        lo += lo == start;
        hi -= hi == start;
        order.push_back(low ? lo++ : hi--);
    }
    return order;
}

inline std::vector<int> tour(int R, int C, int r0, int c0) {
    std::vector<int> answer;
    if (C == 1) {
        for (int r : zigzag(R, r0)) answer.insert(answer.end(), {r, 0});
        return answer;
    }
    for (int i = 0; i < R; i++, c0 = answer.back())
        for (int c : zigzag(C, c0)) answer.insert(answer.end(), {(r0 + i) % R, c});
    return answer;
}
// The bug: on a single column, the global is only set when the frog starts in row 0.
// In a fresh process, as on Topcoder, all 45 other instances up to 10x1 fail.
int height;
class Lilypads { public:
    std::vector<int> traverse(int R, int C, int r0, int c0) {
        if (C > 1 || R > 10) return tour(R, C, r0, c0);
        if (r0 == 0) height = R;
        return tour(height, 1, r0, 0);
    }
};
