#pragma once

namespace gridproof_driver {

using Solve = void (*)(long long* arguments);

// Answer the judge's requests until it hangs up. `solve` passes each answer to `send`.
[[noreturn]] void serve(Solve solve);

void send(const int* numbers, unsigned long count);
void send(const long* numbers, unsigned long count);
void send(const long long* numbers, unsigned long count);

}  // namespace gridproof_driver
