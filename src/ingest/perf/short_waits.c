#include "ingest/perf/short_waits.h"

#include "base/clock.h"

enum {
    LONGEST_SAMPLED = 16 * MILLISECOND, // a longer one is missed by accident, and stays unseen
    LEAST_SEEN = 5,
    JOINED_DURATION = MILLISECOND
};

// The waits of one thread whose lengths lie between the same powers of two. A wait is seen with a
// chance that grows with its length, so each sighting stands for the same amount of unseen time:
//
//     waits of 0.26 to 0.52 ms    seen    their time    share of 400 ms unseen
//     in lock_queue                150        60 ms        300 ms
//     in read_reply                 50        20 ms        100 ms
struct length_class {
    struct class_key {
        uint32_t thread, bits;
    } key;
    uint64_t unseen_time, seen_count, sample_size;
};

typedef MAP(struct length_class) class_map;

static struct length_class *class_of(class_map *classes, const struct wait *wait)
{
    if (wait->kind == WAIT_CPU || wait->duration > LONGEST_SAMPLED)
        return NULL;
    return map_entry(classes, (struct class_key){wait->thread, __builtin_clzll(wait->duration)});
}

static void share_unseen_time(struct schedule *schedule)
{
    SCOPED_MAP class_map classes = {0};
    vector_each(wait, &schedule->waits) {
        struct length_class *class = class_of(&classes, wait);
        if (class && wait->stack.source)
            class->sample_size = ++class->seen_count;
        else if (class)
            class->unseen_time += wait->duration;
    }
    vector_each(wait, &schedule->waits) {
        struct length_class *class = class_of(&classes, wait);
        if (!class || class->sample_size < LEAST_SEEN)
            continue;
        if (wait->stack.source) {
            uint64_t share = class->unseen_time / class->seen_count--;
            class->unseen_time -= share;
            wait->duration += share;
        } else {
            wait->duration = 0;
        }
    }
}

// A program can switch a million times a second, and these waits have nothing to tell them apart.
static void join_stackless(struct schedule *schedule)
{
    SCOPED_FREE struct wait **last = allocate(2 * schedule->threads.count, sizeof(struct wait *));
    vector_each(wait, &schedule->waits) {
        if (wait->stack.source || !wait->duration || wait->duration >= JOINED_DURATION)
            continue;
        struct wait **joined = &last[2 * (size_t)wait->thread + (wait->kind == WAIT_CPU)];
        if (*joined && (*joined)->duration < JOINED_DURATION) {
            (*joined)->duration += wait->duration;
            wait->duration = 0;
        } else {
            *joined = wait;
        }
    }
}

void weigh_short_waits(struct schedule *schedule)
{
    share_unseen_time(schedule);
    join_stackless(schedule);
    vector_keep_if(wait, &schedule->waits, wait->duration > 0);
}
