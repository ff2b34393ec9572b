// The solution and the code that calls it. The build defines GRIDPROOF_CLASS and GRIDPROOF_CALL.
//
// Everything but the last line comes before the solution, out of reach of `#define int long long`
// and its kin. No standard header does, so that none of their names can clash with the solution's.

#include "driver.hpp"

namespace gridproof_driver {

template <class Solution>
struct Serve {
    Serve() { serve(solve); }

    static void solve(long long* arguments) {
        Solution* solution = new Solution();  // its arrays may be too big for the stack
        const auto answer = solution->GRIDPROOF_CALL;
        delete solution;
        send(answer.data(), answer.size());
    }
};

}  // namespace gridproof_driver

#include "solution.cpp"

// Constructed after the solution's globals, and never returns: a `main` of its own is not reached.
gridproof_driver::Serve<GRIDPROOF_CLASS> gridproof_serve;
