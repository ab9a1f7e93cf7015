// From a sample to the list of its callers, by whatever means the recording offers: a chain that
// the kernel made from frame pointers, a copy of the stack, or the processor's record of calls.
//
// A list that stops short ends in the site of its cut, and holds nothing from beyond it.
#pragma once

#include "profile/stacks/stack_table.h"

// One thread uses a walker at a time.
struct walker;

// Adds sites to `table` and loads the images that it needs. Borrows all three.
struct walker *walker_create(struct stack_table *table, struct resolver *resolver,
                             const struct image_set *images);
void walker_destroy(struct walker *walker);

// A sample that has details, and where it was taken.
struct walk_start {
    const struct sample *sample;
    const struct timeline *timeline;
    const struct address_space *space;
    struct place place;
};

// The node of the sample's callers in the walker's table.
uint32_t walker_callers(struct walker *walker, const struct walk_start *start);

typedef VECTOR(uint64_t) unwound_chain;

// The same callers as an unwound chain (format/unwound_chain.h), which is cut at `most_words`.
void walker_unwind(struct walker *walker, const struct walk_start *start, size_t most_words,
                   unwound_chain *chain);
