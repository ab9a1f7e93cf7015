// Waits on a condition variable without looking at the condition first. The cure looks.
// expect: code=waiting
#include "planted.h"
#include <condition_variable>
#include <mutex>

struct Inbox {
    std::mutex mutex;
    std::condition_variable arrived;
    size_t pending = 0;
};

HOT void drain(Inbox &inbox)
{
    std::unique_lock<std::mutex> lock(inbox.mutex);
    for (; inbox.pending; inbox.pending--) {
#ifdef CURED
        inbox.arrived.wait_for(lock, std::chrono::milliseconds(2), [&] { return inbox.pending; });
#else
        inbox.arrived.wait_for(lock, std::chrono::milliseconds(2)); // planted
#endif
        result = random_below(inbox.pending);
    }
}

int main()
{
    Inbox inbox;
    timing_clock = CLOCK_MONOTONIC;
    while (another_round(20, 0)) {
        inbox.pending = input(20);
        drain(inbox);
    }
}
