// The counts of all the processes of one run, added up.
#pragma once

#include "format/callgrind.h"

#include <time.h>

// It starts zeroed.
struct run_counts {
    // A key without a target stands for the instruction itself.
    MAP(struct run_count {
        struct run_count_key {
            const char *object, *to_object;
            code_address address, to;
            uint64_t kind; // enum branch_kind
        } key;
        uint64_t count;
    }) counts;
    struct string_pool strings;
    uint64_t total;       // of instructions
    uint64_t start_count; // how many times a program was started
};

// Adds one of Callgrind's files. Fails unless it is whole.
MUST_CHECK struct error *run_counts_add(struct run_counts *counts, struct bytes text);
void run_counts_deinit(struct run_counts *counts);

// The sum of the differences between each instruction's two counts.
uint64_t run_counts_distance(const struct run_counts *a, struct run_counts *b);

// Writes them in Callgrind's format, with no names but those of objects. An object that changed
// after `since` may not be the build that was sampled, and counts as unknown. This sorts the
// counts, so that nothing more can be added.
void run_counts_write(struct run_counts *counts, struct timespec since, struct buffer *text);
