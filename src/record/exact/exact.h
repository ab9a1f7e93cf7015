// `record --exact`: after the sampled run, counts another, and keeps the counts if it did the same.
#pragma once

#include "record/data_file.h"
#include "record/exact/valgrind.h"

// It starts zeroed.
struct exact_recorder {
    struct relay relay;
    struct timespec started; // the time of day
    uint64_t time_before;    // see children_user_time
};

// Comes before the sampled run, which is to get the relay's streams.
MUST_CHECK struct error *exact_recorder_init(struct exact_recorder *exact,
                                             const struct record_request *request);

struct sampled_run {
    const string_list *command;
    int exit_status;
    uint64_t start_count; // of programs; zero if unknown
    bool is_whole;        // it ran to its end, and was sampled all that time
};

// Adds the counts to the finished file. An error says why it has none.
MUST_CHECK struct error *exact_recorder_count(struct exact_recorder *exact,
                                              const struct sampled_run *sampled, int signals,
                                              record_warning *warn, struct data_file *file);

static inline void exact_recorder_deinit(struct exact_recorder *exact)
{
    relay_deinit(&exact->relay);
}
