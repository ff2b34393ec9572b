// The driver for C++. __init__.py describes the protocol.
//
// Once the solution's globals are constructed, all of the process's memory is made read-only. The
// first write to a page raises a signal, whose handler saves the page and unlocks it. After each
// case the saved pages are copied back. That resets globals, statics, the heap, the stack and the
// C library's own state, such as rand's, at a cost that depends only on what the cases touch.
//
// All other state is the kernel's. So the driver ends at any system call that could change some.

#if !defined(__GLIBC__) || !__has_include(<linux/seccomp.h>)

namespace gridproof_wrapper {
static void drive(Solve, int, int) { _exit(1); }
}

#else

#include <alloca.h>
#include <errno.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

namespace gridproof_wrapper {
namespace {

constexpr int ANSWERS_FILE = 3;
constexpr size_t ANSWERS_OFFSET = 1 << 18;
// A case that needs more heap or stack, or writes to more memory, is left to a process of its own.
constexpr size_t HEAP_BYTES = 64 << 20, STACK_BYTES = 4 << 20, SAVED_BYTES = 64 << 20;
constexpr size_t OWN_STACK_BYTES = 1 << 16;
// Of pages that some case has touched, only so many stay unlocked from one request to the next.
constexpr size_t UNLOCKED_PAGES = 64;
constexpr size_t MOST_REGIONS = 1024;
// Measuring a case's time takes a system call, which is much for a quick case.
// So after a streak of quick cases, the driver measures a group of them at a time.
constexpr int64_t STREAK_CASES = 64, GROUP_CASES = 16, QUICK_NANOSECONDS = 50000;

struct Region {
    char* start;
    char* end;
};

// A page that a case has written to. Most pages held only zeros before, and those have no copy.
struct UnlockedPage {
    char* address;
    const char* copy;
};

// One row of the table in the file of answers.
struct Record {
    int64_t number_bytes, answer_bytes, nanoseconds;
};

// The driver's own memory, which is neither locked nor reset.
struct State {
    alignas(4096) char copies[SAVED_BYTES];
    UnlockedPage pages[SAVED_BYTES / 4096];
    size_t page_bytes, page_count, pages_never_locked;
    Region regions[MOST_REGIONS];
    size_t region_count;
    Record* record;
    char* next_answer;
    char* answers_end;
    int64_t measured_at, streak;
    char text[1 << 16];
    char signal_stack[1 << 16];
};

State* state;

void require(bool condition) {
    if (!condition) _exit(1);
}

void protect(void* start, size_t bytes, int access) {
    require(mprotect(start, bytes, access) == 0);
}

char* page_of(const void* address) {
    return reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(address) & -state->page_bytes);
}

void save_and_unlock(char* page) {
    const size_t bytes = state->page_bytes;
    require((state->page_count + 1) * bytes <= SAVED_BYTES);
    const bool is_blank = page[0] == 0 && memcmp(page, page + 1, bytes - 1) == 0;
    char* copy = is_blank ? nullptr : state->copies + state->page_count * bytes;
    if (copy) memcpy(copy, page, bytes);
    state->pages[state->page_count++] = {page, copy};
    protect(page, bytes, PROT_READ | PROT_WRITE);
}

// A write to a locked page goes ahead. Any other fault, or a refused system call, ends the driver.
void on_signal(int signal, siginfo_t* about, void*) {
    char* page = page_of(about->si_addr);
    for (size_t i = 0; signal == SIGSEGV && i < state->region_count; i++)
        if (state->regions[i].start <= page && page < state->regions[i].end)
            return save_and_unlock(page);
    _exit(1);
}

void restore_pages() {
    for (size_t i = 0; i < state->page_count; i++) {
        const UnlockedPage page = state->pages[i];
        if (page.copy) memcpy(page.address, page.copy, state->page_bytes);
        else memset(page.address, 0, state->page_bytes);
    }
}

void lock_pages_again() {
    while (state->page_count > state->pages_never_locked)
        protect(state->pages[--state->page_count].address, state->page_bytes, PROT_READ);
}

void lock(char* start, char* end) {
    if (start >= end) return;
    require(state->region_count < MOST_REGIONS);
    state->regions[state->region_count++] = {start, end};
    // The kernel writes to the thread's descriptor, and cannot be made to wait for a handler.
    // So the descriptor's pages are saved at once, and only what lies around them is locked.
    const char* descriptor = reinterpret_cast<char*>(pthread_self());
    char* spared = page_of(descriptor);
    if (start <= spared && spared < end) {
        protect(start, spared - start, PROT_READ);
        start = spared;
    }
    while (start < end && spared <= start && start <= page_of(descriptor + 4096)) {
        save_and_unlock(start);
        start += state->page_bytes;
    }
    protect(start, end - start, PROT_READ);
}

// Locks all private, writable memory but the driver's own, and the stack below `stack_top`.
void lock_memory(char* stack_top) {
    *static_cast<volatile char*>(stack_top - STACK_BYTES) = 0;  // This makes the stack grow so far.
    FILE* maps = fopen("/proc/self/maps", "r");
    require(maps && fread(state->text, 1, sizeof state->text - 1, maps) && feof(maps));
    fclose(maps);
    char* rest = state->text;
    while (char* line = strtok_r(nullptr, "\n", &rest)) {
        char *start, *end, access[5];
        require(sscanf(line, "%p-%p %4s", (void**)&start, (void**)&end, access) == 3);
        if (strstr(line, "[vvar")) {
            // Without the clock, a case cannot measure the time since the globals were constructed.
            protect(start, end - start, PROT_NONE);
        } else if (strstr(line, "[stack]")) {
            lock(start, stack_top);
        } else if (strcmp(access, "rw-p") == 0 && start != reinterpret_cast<char*>(state)) {
            lock(start, end);
        }
    }
    state->pages_never_locked = state->page_count;
}

#define GRIDPROOF_ALLOW(call) \
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##call, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)

void refuse_system_calls() {
    sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        // Only the driver asks for the thread's CPU time. clock() asks for that of the process.
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clock_gettime, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, CLOCK_THREAD_CPUTIME_ID, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET, SECCOMP_RET_TRAP),

        GRIDPROOF_ALLOW(lseek),
        GRIDPROOF_ALLOW(read),
        GRIDPROOF_ALLOW(write),
        GRIDPROOF_ALLOW(writev),
        GRIDPROOF_ALLOW(fstat),
        GRIDPROOF_ALLOW(newfstatat),
        GRIDPROOF_ALLOW(futex),
        GRIDPROOF_ALLOW(mprotect),
        GRIDPROOF_ALLOW(rt_sigreturn),
        GRIDPROOF_ALLOW(exit_group),
        BPF_STMT(BPF_RET, SECCOMP_RET_TRAP),
    };
    const sock_fprog program = {sizeof filter / sizeof *filter, filter};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

// A constructor may have started a thread. This folder has two links, and one for each thread.
void require_one_thread() {
    struct stat threads;
    require(stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 3);
}

// The heap gets its full size now, and malloc must not ask the kernel for more or give any back.
void reserve_heap() {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    void* volatile heap = malloc(HEAP_BYTES);
    free(heap);
}

// With an unused page on either side, the driver's memory is joined to no other mapping.
void allocate_state() {
    const size_t page_bytes = sysconf(_SC_PAGESIZE);
    const size_t bytes = sizeof(State) + 3 * page_bytes;
    void* mapping = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(mapping != MAP_FAILED);
    state = reinterpret_cast<State*>(static_cast<char*>(mapping) + page_bytes);
    protect(state, sizeof(State), PROT_READ | PROT_WRITE);
    state->page_bytes = page_bytes;
}

// The handler needs a stack of its own, since the usual one is locked.
void handle_signals() {
    const stack_t signal_stack = {state->signal_stack, 0, sizeof state->signal_stack};
    struct sigaction action = {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    require(sigaltstack(&signal_stack, nullptr) == 0);
    require(sigaction(SIGSEGV, &action, nullptr) == 0);
    require(sigaction(SIGSYS, &action, nullptr) == 0);
}

// Writes each number as an Item, and returns all bits that are set in any of the numbers.
template <class Item, class Number>
__attribute__((always_inline)) inline
Number write_as(const Number* __restrict numbers, size_t count) {
    require(count * sizeof(Item) <= size_t(state->answers_end - state->next_answer));
    Item* __restrict items = reinterpret_cast<Item*>(state->next_answer);
    Number bits = 0;
    for (size_t i = 0; i < count; i++) {
        items[i] = numbers[i];
        bits |= numbers[i];
    }
    state->record->number_bytes = sizeof(Item);
    state->record->answer_bytes = count * sizeof(Item);
    return bits;
}

// Most answers fit in bytes. GCC's -O2 would not vectorise their loop.
template <class Number>
#if defined(__x86_64__) && !defined(__clang__)
__attribute__((optimize("O3"), target_clones("avx2", "default")))
#endif
Number write_as_bytes(const Number* numbers, size_t count) {
    return write_as<uint8_t>(numbers, count);
}

// Writes in the narrowest type that holds every number, so that none can wrap around.
template <class Number>
void write_numbers(const void* items, size_t count) {
    const Number* numbers = static_cast<const Number*>(items);
    const Number bits = write_as_bytes(numbers, count);
    if (bits < 0 || uint64_t(bits) > UINT32_MAX) write_as<int64_t>(numbers, count);
    else if (bits > UINT8_MAX) write_as<uint32_t>(numbers, count);
}

void receive(const Answer& answer) {
    if (answer.item_bytes == 4) {
        write_numbers<int>(answer.items, answer.count);
    } else if (answer.item_bytes == 8) {
        write_numbers<long long>(answer.items, answer.count);
    } else {
        write_as<char>(static_cast<const char*>(answer.items), answer.count);
        state->record->number_bytes = 0;
    }
    state->next_answer += (state->record->answer_bytes + 7) & -8;
}

// The solution's frames begin below `stack_top`, in the part of the stack that is reset.
__attribute__((noinline))
void solve_below(char* stack_top, Solve solve, const long long* parameters) {
    const char* frame = static_cast<char*>(__builtin_frame_address(0));
    void* volatile gap = alloca(frame - stack_top);
    solve(parameters, receive);
    if (__fpending(stdout)) fflush(stdout);
    (void)gap;
}

int64_t cpu_nanoseconds() {
    timespec now;
    syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

// Runs `count` cases, in which the last parameter rises from `first`, and measures them together.
// Returns false if several have to be run again, to learn which one was slow.
bool answer_group(Solve solve, char* stack_top, long long* parameters, long long first, int count) {
    Record* const records = state->record;
    char* const answers = state->next_answer;
    const int rounding = fegetround();
    for (int i = 0; i < count; i++, state->record++) {
        parameters[PARAMETERS - 1] = first + i;
        restore_pages();
        solve_below(stack_top, solve, parameters);
        require(fegetround() == rounding);
    }

    const int64_t began = state->measured_at;
    state->measured_at = cpu_nanoseconds();
    const int64_t nanoseconds = (state->measured_at - began) / count;
    const bool is_quick = nanoseconds < QUICK_NANOSECONDS;
    state->streak = is_quick ? state->streak + count : 0;
    if (!is_quick && count > 1) {
        state->record = records;
        state->next_answer = answers;
        return false;
    }
    for (int i = 0; i < count; i++) records[i].nanoseconds = nanoseconds;
    return true;
}

void answer_request(Solve solve, char* stack_top, char* file) {
    int64_t* answered = reinterpret_cast<int64_t*>(file);
    state->record = reinterpret_cast<Record*>(answered + 1);
    state->next_answer = file + ANSWERS_OFFSET;
    state->measured_at = cpu_nanoseconds();
    const char* half_full = file + (state->answers_end - file) / 2;
    char* rest = state->text;
    const int64_t deadline = state->measured_at + strtoll(rest, &rest, 10);
    while (const long long cases = strtoll(rest, &rest, 10)) {
        long long parameters[PARAMETERS];
        for (long long& value : parameters) value = strtoll(rest, &rest, 10);
        const long long first = parameters[PARAMETERS - 1];
        for (long long done = 0; done < cases;) {
            const int most = state->streak < STREAK_CASES ? 1 : GROUP_CASES;
            const int count = cases - done < most ? cases - done : most;
            if (!answer_group(solve, stack_top, parameters, first + done, count)) continue;
            done += count;
            __atomic_store_n(answered, *answered + count, __ATOMIC_RELEASE);
            if (state->measured_at > deadline || state->next_answer > half_full) return;
        }
    }
}

[[noreturn]] void drive(Solve solve, int requests, int replies) {
    fflush(stdout);
    const size_t file_bytes = lseek(ANSWERS_FILE, 0, SEEK_END);
    void* mapping = mmap(nullptr, file_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ANSWERS_FILE, 0);
    require(mapping != MAP_FAILED);
    char* file = static_cast<char*>(mapping);

    require_one_thread();
    reserve_heap();
    allocate_state();
    state->answers_end = file + file_bytes;
    handle_signals();
    char* stack_top = page_of(static_cast<char*>(__builtin_frame_address(0)) - OWN_STACK_BYTES);
    lock_memory(stack_top);
    refuse_system_calls();

    while (true) {
        // A request is short enough to arrive in one piece.
        const ssize_t length = read(requests, state->text, sizeof state->text - 1);
        if (length <= 0) _exit(0);
        state->text[length] = 0;
        answer_request(solve, stack_top, file);
        restore_pages();
        if (state->page_count > UNLOCKED_PAGES) lock_pages_again();
        require(write(replies, ".", 1) == 1);
    }
}

}  // namespace
}  // namespace gridproof_wrapper

#endif
