// A correct Lilypads class, written as in a contest and not tuned.
// With GLOBALS defined, it also writes to a table of that side.
#include <vector>
using namespace std;

#ifdef GLOBALS
int visits[GLOBALS][GLOBALS];
#endif

class Lilypads {
public:
    // Visit 0..n-1 from start, taking the two free ends in turn.
    vector<int> zigzag(int n, int start) {
        vector<int> order;
        order.push_back(start);
        int lo = 0, hi = n - 1;
        bool low = start > 0;
        for (int i = 1; i < n; i++) {
            if (lo == start) lo++;
            if (hi == start) hi--;
            order.push_back(low ? lo++ : hi--);
            low = !low;
        }
        return order;
    }

    vector<int> traverse(int R, int C, int r0, int c0) {
        vector<int> answer;
        if (C == 1) {
            for (int r : zigzag(R, r0)) {
                answer.push_back(r);
                answer.push_back(0);
            }
            return answer;
        }
        for (int i = 0; i < R; i++) {
            for (int c : zigzag(C, c0)) {
                answer.push_back((r0 + i) % R);
                answer.push_back(c);
            }
            c0 = answer.back();
#ifdef GLOBALS
            visits[i][c0]++;
#endif
        }
        return answer;
    }
};
