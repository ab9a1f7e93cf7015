// Two threads take one mutex for every update. The cure gives each a shard.
// expect: code=contention
#include "planted.h"
#include <functional>
#include <mutex>
#include <thread>

struct alignas(128) Shard {
    std::mutex mutex;
    size_t counts[64];
};

HOT void record(Shard &shard, size_t events)
{
    for (size_t i = 0; i < events; i++) {
        std::lock_guard<std::mutex> guard(shard.mutex); // planted
        shard.counts[i % 64]++;                         // planted
    }                                                   // planted
}

int main()
{
#ifdef CURED
    static Shard shards[2];
#else
    static Shard shards[1];
#endif
    size_t events = input(2000000);
    while (another_round(events, 0)) {
        std::thread other(record, std::ref(std::end(shards)[-1]), events);
        record(shards[0], events);
        other.join();
    }
}
