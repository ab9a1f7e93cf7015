// Who waited for what, and in which of the program's own functions.
#pragma once

#include "query/frames.h"

enum {
    WAITER_DEPTH = 3
};

// Waits that read the same are one group, also in a function that a JIT compiled several times.
struct wait_group {
    struct wait_key {
        const char *pool;                    // the threads' name, less any number
        const char *functions[WAITER_DEPTH]; // pooled; the waiter's, and then NULL
        const char *file;                    // of the call in the first of them, or NULL
        uint32_t line;
        uint32_t leaf; // the function that says what was waited for
    } key;
    const char *thread_name; // or the pool's, if they differ
    struct cost cost;
    uint64_t threads;
    bool is_programs, has_busy_thread;
};

typedef MAP(struct wait_group) wait_groups;

// The series with this name if it has samples and is one of those that time waits; else NULL.
const struct series *selection_wait_series(const struct selection *selection, const char *name);

struct thread_times {
    double running, blocked, runnable;
};

// For each context of a profile that was counted BY_WAITER. Free it.
struct thread_times *times_of_threads(const struct selection *selection);

static inline double thread_running_share(struct thread_times times)
{
    return times.running > 0 ? times.running / (times.running + times.blocked + times.runnable) : 0;
}

// The program's own call that led to a wait; NO_ID if the wait has no stack.
uint32_t location_of_waiter(const struct selection *selection, const struct tally *tally);

// Whether only a language's runtime led to a wait, as when one of its threads has nothing to run.
bool is_wait_of_runtime(const struct selection *selection, const struct tally *tally);

struct wait_shares {
    double blocked, runnable;
};

// The shares of their time in which threads waited, for a profile that was counted BY_WAITER. Each
// thread counts by how long it ran, so a busy thread and twenty helpers that never wake give zero.
// Waits of a runtime are left out.
struct wait_shares selection_wait_shares(const struct selection *selection);

// Groups the samples of the event off-cpu, for a profile that was counted BY_WAITER. Helper threads
// wait all the time whatever is wrong, so waits in the program's own code come first, and of those
// the ones of threads that did its work; then the longest. Such threads' waits for a CPU count as
// the program's if they are long. The result can be read only as a vector.
wait_groups selection_waits(const struct selection *shown);

// In the costs of functions in the first series, moves each wait to the function of its waiter.
void charge_waits_to_waiters(const struct selection *selection, struct cost *function_costs);

// The cost of each location in the first series, with the time that a thread was blocked at its
// waiter's call. Free it.
struct cost *selection_costs_by_waiter(const struct selection *selection);
