// What the code says of each run of a trace, decoded once. A run lies between two taken branches.
#pragma once

#include "code/flow/branch_probe.h"
#include "profile/counting/branch_collector.h"
#include "profile/traces/thread_stack.h"

// A run and the branch that ends it.
struct decoded_run {
    struct run_key key; // with the kind as recorded; where tracing resumes, the source is NO_ID
    struct transfer transfer;
    bool changes_stack;

    // The instructions that ran, as some of `lengths`. Without the code, the branch stands for all.
    image_offset first_offset;
    uint32_t first_length, instruction_count;
};

struct traced_function {
    struct traced_function_key {
        uint64_t image;
        uint64_t identity; // a hash of its name, or else its address; zero for unknown code
    } key;
    const char *raw_name;
};

// Borrows `images` and `sites`; the rest starts zeroed.
struct run_cache {
    const struct image_set *images;
    struct stack_table *sites;
    MAP(struct decoded_run) runs;
    MAP(struct traced_function) functions;
    VECTOR(uint8_t) lengths;
    struct branch_probe probe;
    struct arena names;
};

void run_cache_deinit(struct run_cache *cache);

// The id of a run. Its kernel flags say which of the two addresses are the kernel's.
uint32_t run_cache_find(struct run_cache *cache, struct run_key key, bool is_from_kernel,
                        bool is_to_kernel, struct place run_start);

// The id of the function at a place.
uint32_t run_cache_function(struct run_cache *cache, struct place place);

// Counts a run among the branches: with the true kind of its branch, and with just what ran.
void decoded_run_count(const struct run_cache *cache, const struct decoded_run *run, uint32_t event,
                       const struct branch_tally *tally, run_map *runs);
