// From the names given to -e to what the kernel is asked for.
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>

enum {
    MAX_GROUP_SIZE = 32 // more than any processor has counters
};

struct wanted_event {
    struct perf_event_attr attribute;
    char *name;            // without modifiers
    bool has_chosen_modes; // as with :u or :k; else the kernel is left out where it must be
    bool is_most_precise;  // `precise_ip` is only where to start trying
    bool is_for_one_unit;  // its code means something else to another kind of core
};

// Events that count at the same times. The first is the leader. A lone event is a group of one.
struct wanted_group {
    struct wanted_event events[MAX_GROUP_SIZE];
    size_t count;
    const char *text;       // as the user gave it
    bool leader_reads_rest; // :S; only the leader samples, and each sample has all the counts
};

// Reads "r01c2", "cache-misses:upp" or "{cycles,branches}:S" into events that have the `shared`
// fields. Deinitialise it even after an error.
MUST_CHECK struct error *wanted_group_init(struct wanted_group *group, const char *text,
                                           const struct perf_event_attr *shared);
void wanted_group_deinit(struct wanted_group *group);
