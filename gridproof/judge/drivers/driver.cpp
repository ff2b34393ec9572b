// The driver for a class written in C++. __init__.py describes the protocol.

#include "driver.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <vector>

namespace gridproof_driver {
namespace {

enum Frame : int64_t { END, UINT8, UINT32, INT64, TIME = 7 };

struct Header {
    Frame kind;
    int64_t answers, bytes_each;
};

struct Range {
    long long start, step, length;
};

// A frame per answer would cost more than most solutions do. Waiting no longer than this still
// lets the judge tell many quick cases from one that hangs.
constexpr auto LONGEST_WAIT = std::chrono::milliseconds(10);
constexpr size_t FULL_BYTES = 1 << 18;

FILE *requests, *replies;
// The frame being filled. It is sent whole, so that a crash leaves no half of it in the pipe.
Header header;
std::vector<char>* payload;

// Runs before the solution's globals are constructed, since they too may print.
__attribute__((constructor(101))) void take_the_pipes() {
    requests = fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r");
    replies = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
    dup2(fileno(fopen("/dev/null", "r")), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

int64_t cpu_microseconds() {
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

void send_frame() {
    fwrite(&header, sizeof header, 1, replies);
    fwrite(payload->data(), 1, payload->size(), replies);
    fflush(replies);
    header = {};
    payload->clear();
}

void send_end(int status) {
    header = {END, 0, status};
    send_frame();
}

template <class Item, class Number>
void append(Frame kind, const Number* numbers, size_t count) {
    const int64_t bytes = count * sizeof(Item);
    if (header.answers && (header.kind != kind || header.bytes_each != bytes)) send_frame();
    header = {kind, header.answers + 1, bytes};
    payload->resize(header.answers * bytes);
    std::copy_n(numbers, count, reinterpret_cast<Item*>(payload->data() + payload->size() - bytes));
}

// In the narrowest type that holds every number, so that none can wrap around.
template <class Number>
void append_narrowed(const Number* numbers, size_t count) {
    Number bits = 0;
    for (size_t i = 0; i < count; i++) bits |= numbers[i];
    if (bits < 0 || uint64_t(bits) > UINT32_MAX) append<int64_t>(INT64, numbers, count);
    else if (bits > UINT8_MAX) append<uint32_t>(UINT32, numbers, count);
    else append<uint8_t>(UINT8, numbers, count);
}

[[noreturn]] void answer(Solve solve, long long first, int count, const std::vector<Range>& ranges) {
    std::vector<long long> arguments(ranges.size());
    auto sent = std::chrono::steady_clock::now();
    Header slowest = {TIME, 0, -1};
    int64_t began = cpu_microseconds();
    for (long long index = first, last = first + count - 1; index <= last; index++) {
        for (long long i = ranges.size(), rest = index; i--; rest /= ranges[i].length)
            arguments[i] = ranges[i].start + ranges[i].step * (rest % ranges[i].length);
        solve(arguments.data());
        const int64_t took = cpu_microseconds() - began;
        if (took > slowest.bytes_each) slowest = {TIME, index - first, took};
        began += took;
        const auto now = std::chrono::steady_clock::now();
        if (index == last || payload->size() >= FULL_BYTES || now - sent >= LONGEST_WAIT) {
            fwrite(&slowest, sizeof slowest, 1, replies);
            send_frame();
            sent = now;
            began = cpu_microseconds();
        }
    }
    _exit(0);
}

}  // namespace

void serve(Solve solve) {
    std::vector<char> buffer;
    buffer.reserve(2 * FULL_BYTES);
    payload = &buffer;
    send_end(0);
    long long first;
    for (int count, arity; fscanf(requests, "%lld %d %d", &first, &count, &arity) == 3;) {
        std::vector<Range> ranges(arity);
        for (Range& r : ranges)
            if (fscanf(requests, "%lld %lld %lld", &r.start, &r.step, &r.length) != 3) _exit(1);
        const pid_t child = fork();
        if (child == 0) answer(solve, first, count, ranges);
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0) {
            perror("fork");
            _exit(1);
        }
        send_end(WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status));
    }
    _exit(0);
}

void send(const int* numbers, unsigned long count) { append_narrowed(numbers, count); }
void send(const long* numbers, unsigned long count) { append_narrowed(numbers, count); }
void send(const long long* numbers, unsigned long count) { append_narrowed(numbers, count); }

}  // namespace gridproof_driver

// Gives way to the solution's `main`, if it has one. Neither is ever reached.
__attribute__((weak)) int main() {}
