// What the two halves of the wrapper know of each other.
#pragma once

namespace gridproof_wrapper {

struct Answer {
    const void* items;
    unsigned long count;
    int item_bytes;  // 4 or 8 for numbers, and 1 for text
};

using Receive = void (*)(const Answer&);
using Solve = void (*)(const long long* parameters, Receive);

constexpr int PARAMETERS = GRIDPROOF_PARAMETERS;

bool take_streams();
[[noreturn]] void run(Solve);

}  // namespace gridproof_wrapper
