// The threads of a Firefox profile, each with its samples in order of time.
#pragma once

#include "export/firefox/tables.h"
#include "ingest/stream.h"
#include "query/open_profile.h"

enum firefox_weight {
    EACH_WEIGHS_ONE,
    WEIGHS_MILLISECONDS,
    WEIGHS_EVENTS
};

struct firefox_thread {
    struct thread_key {
        int32_t pid, tid;
    } key;
    const char *name;     // its last
    uint64_t first, last; // the times of its samples, in microseconds since the recording began
    size_t sample_count;
    struct buffer stacks, time_deltas, weights, cpu_deltas; // each value follows a comma
};

struct firefox_threads {
    struct stream_reader reader; // first, so that its function finds the rest
    const struct selection *selection;
    struct firefox_tables *tables;
    enum firefox_weight weight;
    bool is_clock;
    uint64_t start, sample_count;
    MAP(struct firefox_thread) threads;
};

// Reads the samples of the first series, and adds their stacks to the tables.
void firefox_threads_init(struct firefox_threads *threads, const struct open_profile *open,
                          struct firefox_tables *tables, enum firefox_weight weight);
void firefox_threads_deinit(struct firefox_threads *threads);

// Adds the member `threads`.
void firefox_write_threads(struct output *output, struct json *json,
                           const struct firefox_threads *threads);
