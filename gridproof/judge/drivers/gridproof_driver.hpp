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
constexpr size_t ANSWERS_OFFSET = 1 << 16;
constexpr size_t HEAP_BYTES = 64 << 20, STACK_BYTES = 4 << 20, SAVED_BYTES = 64 << 20;
// Of pages that some case has touched, only so many stay unlocked from one request to the next.
constexpr size_t UNLOCKED_PAGES = 64;
constexpr size_t MOST_REGIONS = 1024;

struct Region {
    char *start, *end;
};

struct Record {
    int64_t number_bytes, answer_bytes, printed_bytes, nanoseconds;
};

// The driver's own memory, which is neither locked nor reset.
struct State {
    alignas(4096) char saved[SAVED_BYTES];
    char* pages[SAVED_BYTES / 4096];
    size_t page_bytes, page_count, pages_never_locked, region_count;
    Region regions[MOST_REGIONS];
    Record* record;
    char *next_answer, *answers_end;
    char text[1 << 16], signal_stack[1 << 16];
}* state;

void require(bool condition) {
    if (!condition) _exit(1);
}

char* page_of(const void* address) {
    return reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(address) & -state->page_bytes);
}

void save_and_unlock(char* page) {
    require((state->page_count + 1) * state->page_bytes <= SAVED_BYTES);
    memcpy(state->saved + state->page_count * state->page_bytes, page, state->page_bytes);
    state->pages[state->page_count++] = page;
    require(mprotect(page, state->page_bytes, PROT_READ | PROT_WRITE) == 0);
}

void on_signal(int signal, siginfo_t* about, void*) {
    char* page = page_of(about->si_addr);
    for (size_t i = 0; signal == SIGSEGV && i < state->region_count; i++)
        if (state->regions[i].start <= page && page < state->regions[i].end)
            return save_and_unlock(page);
    _exit(1);
}

void restore_pages() {
    for (size_t i = 0; i < state->page_count; i++)
        memcpy(state->pages[i], state->saved + i * state->page_bytes, state->page_bytes);
}

void lock_pages_again() {
    while (state->page_count > state->pages_never_locked)
        require(mprotect(state->pages[--state->page_count], state->page_bytes, PROT_READ) == 0);
}

void lock(char* start, char* end) {
    if (start >= end) return;
    require(state->region_count < MOST_REGIONS);
    state->regions[state->region_count++] = {start, end};
    // The kernel writes to the thread's descriptor, and cannot be made to wait for a handler.
    char* descriptor = reinterpret_cast<char*>(pthread_self());
    for (char* page = start; page < end;) {
        const bool is_spared = page_of(descriptor) <= page && page <= page_of(descriptor + 4096);
        char* stop = page < page_of(descriptor) && page_of(descriptor) < end ? page_of(descriptor) : end;
        if (is_spared) save_and_unlock(page);
        else require(mprotect(page, stop - page, PROT_READ) == 0);
        page = is_spared ? page + state->page_bytes : stop;
    }
}

// Locks all private, writable memory but the driver's own. Of the stack, it locks what is below `top`.
void lock_memory(char* top) {
    *static_cast<volatile char*>(top - STACK_BYTES) = 0;  // This makes the stack grow so far.
    FILE* file = fopen("/proc/self/maps", "r");
    require(file && fread(state->text, 1, sizeof state->text - 1, file) && feof(file));
    fclose(file);
    char *own = reinterpret_cast<char*>(state), *rest = state->text;
    while (char* line = strtok_r(nullptr, "\n", &rest)) {
        char *start, *end, access[5];
        require(sscanf(line, "%p-%p %4s", (void**)&start, (void**)&end, access) == 3);
        if (strstr(line, "[vvar")) {
            // Without the clock, a case cannot measure the time since the globals were constructed.
            require(mprotect(start, end - start, PROT_NONE) == 0);
        } else if (strstr(line, "[stack]")) {
            lock(start, top);
        } else if (strcmp(access, "rw-p") == 0 && start != own) {
            lock(start, end);
        }
    }
    state->pages_never_locked = state->page_count;
}

void refuse_system_calls() {
    // Only the driver asks for the thread's CPU time. clock() asks for that of the process.
    sock_filter filter[] = {
#define ALLOW(call) BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##call, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        ALLOW(lseek), ALLOW(read), ALLOW(write), ALLOW(writev), ALLOW(fstat), ALLOW(newfstatat),
        ALLOW(futex), ALLOW(mprotect), ALLOW(rt_sigreturn), ALLOW(exit_group),
#undef ALLOW
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clock_gettime, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, CLOCK_THREAD_CPUTIME_ID, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET, SECCOMP_RET_TRAP),
    };
    const sock_fprog program = {sizeof filter / sizeof *filter, filter};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

void prepare(char* stack_top) {
    struct stat threads;
    require(stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 3);
    // The heap gets its full size now, and malloc must not ask the kernel for more or give any back.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    void* volatile heap = malloc(HEAP_BYTES);
    free(heap);

    // With an unused page on either side, the driver's memory is joined to no other mapping.
    const size_t page_bytes = sysconf(_SC_PAGESIZE);
    void* own = mmap(nullptr, sizeof(State) + 3 * page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    state = reinterpret_cast<State*>(static_cast<char*>(own) + page_bytes);
    require(own != MAP_FAILED && mprotect(state, sizeof(State), PROT_READ | PROT_WRITE) == 0);
    state->page_bytes = page_bytes;

    const stack_t signal_stack = {state->signal_stack, 0, sizeof state->signal_stack};
    struct sigaction action = {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    require(!sigaltstack(&signal_stack, nullptr) && !sigaction(SIGSEGV, &action, nullptr));
    require(!sigaction(SIGSYS, &action, nullptr));
    lock_memory(page_of(stack_top));
    refuse_system_calls();
}

// Returns all bits that are set in any of the numbers.
template <class Item, class Number>
#if defined(__x86_64__) && !defined(__clang__)  // GCC's -O2 does not vectorise this loop.
__attribute__((optimize("O3"), target_clones("avx2", "default")))
#endif
Number write_as(const Number* __restrict numbers, size_t count) {
    require(count * sizeof(Item) <= size_t(state->answers_end - state->next_answer));
    Item* __restrict items = reinterpret_cast<Item*>(state->next_answer);
    Number bits = 0;
    for (size_t i = 0; i < count; i++) items[i] = numbers[i], bits |= numbers[i];
    *state->record = {sizeof(Item), int64_t(count * sizeof(Item)), 0, 0};
    return bits;
}

// In the narrowest type that holds every number, so that none can wrap around.
template <class Number>
void write_numbers(const Number* numbers, size_t count) {
    const Number bits = write_as<uint8_t>(numbers, count);
    if (bits < 0 || uint64_t(bits) > UINT32_MAX) write_as<int64_t>(numbers, count);
    else if (bits > UINT8_MAX) write_as<uint32_t>(numbers, count);
}

void receive(Answer answer) {
    if (answer.item_bytes == 4) write_numbers(static_cast<const int*>(answer.items), answer.count);
    else if (answer.item_bytes == 8) write_numbers(static_cast<const long long*>(answer.items), answer.count);
    else write_as<char>(static_cast<const char*>(answer.items), answer.count), state->record->number_bytes = 0;
    state->next_answer += (state->record->answer_bytes + 7) & -8;
}

// The solution's frames begin below `stack_top`, in the part of the stack that is reset.
__attribute__((noinline)) void solve_below(char* stack_top, Solve solve, const long long* parameters) {
    char* volatile gap = static_cast<char*>(alloca(static_cast<char*>(__builtin_frame_address(0)) - stack_top));
    solve(parameters, receive);
    if (__fpending(stdout)) fflush(stdout);
    (void)gap;
}

int64_t cpu_nanoseconds() {
    timespec now;
    syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

void answer_request(Solve solve, char* stack_top, char* file) {
    int64_t* answered = reinterpret_cast<int64_t*>(file);
    state->record = reinterpret_cast<Record*>(answered + 1);
    state->next_answer = file + ANSWERS_OFFSET;
    const int rounding = fegetround();
    char* rest = state->text;
    int64_t now = cpu_nanoseconds();
    const int64_t deadline = now + strtoll(rest, &rest, 10);
    while (long long count = strtoll(rest, &rest, 10)) {
        long long parameters[PARAMETERS];
        for (long long& value : parameters) value = strtoll(rest, &rest, 10);
        while (true) {
            restore_pages();
            solve_below(stack_top, solve, parameters);
            require(fegetround() == rounding);
            const int64_t began = now;
            state->record->nanoseconds = (now = cpu_nanoseconds()) - began;
            state->record++->printed_bytes = lseek(STDERR_FILENO, 0, SEEK_CUR);
            __atomic_store_n(answered, *answered + 1, __ATOMIC_RELEASE);
            if (now > deadline || state->next_answer - file > state->answers_end - state->next_answer) return;
            if (--count == 0) break;
            parameters[PARAMETERS - 1]++;
        }
    }
}

[[noreturn]] void drive(Solve solve, int requests, int replies) {
    fflush(stdout);
    const size_t file_bytes = lseek(ANSWERS_FILE, 0, SEEK_END);
    char* file = static_cast<char*>(mmap(nullptr, file_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ANSWERS_FILE, 0));
    require(file != MAP_FAILED);
    char* stack_top = static_cast<char*>(__builtin_frame_address(0)) - (1 << 16);  // room for our own frames
    prepare(stack_top);
    state->answers_end = file + file_bytes;
    // A request is short enough to arrive in one piece.
    for (ssize_t length; (length = read(requests, state->text, sizeof state->text - 1)) > 0;) {
        state->text[length] = 0;
        answer_request(solve, page_of(stack_top), file);
        restore_pages();
        if (state->page_count > UNLOCKED_PAGES) lock_pages_again();
        require(write(replies, ".", 1) == 1);
    }
    _exit(0);
}

}  // namespace
}  // namespace gridproof_wrapper

#endif
