// What the code says of the legs of a trace, worked out once for each.
#pragma once

#include "code/flow/branch_probe.h"
#include "profile/counting/branch_table.h"
#include "profile/traces/thread_stack.h"

// A run and the branch that ends it.
struct passage {
    struct leg_key key; // with the kind as recorded; where tracing resumes, the source is NO_ID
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
struct passage_book {
    const struct image_set *images;
    struct stack_table *sites;
    MAP(struct passage) passages;
    MAP(struct traced_function) functions;
    VECTOR(uint8_t) lengths;
    struct branch_probe probe;
    struct arena names;
};

void passage_book_deinit(struct passage_book *book);

// The id of a passage. Its kernel flags say which of the two addresses are the kernel's.
uint32_t passage_book_find(struct passage_book *book, struct leg_key key, bool is_from_kernel,
                           bool is_to_kernel, struct place run_start);

// The id of the function at a place.
uint32_t passage_book_function(struct passage_book *book, struct place place);

// The legs that a passage counts as: they have its true kind, and a run of just what ran.
void passage_count_legs(const struct passage_book *book, const struct passage *passage,
                        uint32_t event, const struct branch_tally *tally,
                        struct branch_table *table);
