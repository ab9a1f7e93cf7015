// Where a run's time went: onto a CPU, or into waiting.
#pragma once

#include "query/open_profile.h"
#include "view/parts.h"

struct time_account {
    uint64_t elapsed, cpu_time, threads; // zero where they are not known
    bool is_cpu_time_sampled;            // so that it may lack the kernel's part
    bool is_filtered;                    // the rest of the answer; so is a sampled CPU time
    double waiting_share;                // of the elapsed time; zero unless it is most of that
    double runnable_share;               // the same for waiting for a CPU, which that leaves out
};

struct time_account account_for_time(const struct open_profile *open);

// As in "2.004 s elapsed, 0.061 s of CPU time, 3 threads". NULL if none of these is known.
const char *time_summary(struct page *page, const struct time_account *account);

// The page's opening lines, and the facts `elapsed`, `cpu_time` and `threads`.
void describe_times(struct page *page, const struct open_profile *open);

// The table `waits`, if waits were timed. The profile was counted BY_WAITER.
void view_waits(struct page *page, const struct selection *selection, struct row_limits limits);
