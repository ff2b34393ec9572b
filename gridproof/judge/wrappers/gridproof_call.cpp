// The solution, and the code that calls its class.
//
// All but the last line comes before the solution, out of reach of macros such as
// `#define int long long`. No standard header does, so none of their names can clash with its own.

#include "gridproof_call.hpp"

namespace gridproof_wrapper {

#if GRIDPROOF_TEXT
inline int item_bytes(const char*) { return 1; }
#else
inline int item_bytes(const int*) { return sizeof(int); }
inline int item_bytes(const long*) { return sizeof(long); }
inline int item_bytes(const long long*) { return sizeof(long long); }
#endif

template <class Solution>
struct Run {
    Run() { run(solve); }

    static void solve(const long long* parameters, Receive receive) {
        Solution* solution = new Solution();  // Its arrays may be too big for the stack.
        const auto answer = solution->GRIDPROOF_METHOD(GRIDPROOF_ARGUMENTS);
        receive({answer.data(), answer.size(), item_bytes(answer.data())});
    }
};

// One file's globals are constructed in order. So this precedes the solution's, which may print.
static const bool streams_taken = take_streams();

}  // namespace gridproof_wrapper

#include "GRIDPROOF_ENTRY"

// This follows the solution's globals and never returns, so a `main` of its own is not reached.
gridproof_wrapper::Run<GRIDPROOF_CLASS> gridproof_run;
