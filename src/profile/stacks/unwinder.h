// From a sample to the list of its callers, by whatever means the recording offers: a chain that
// the kernel made from frame pointers, a copy of the stack, or the processor's record of calls.
//
// A list that stops short ends in the site of its cut, and holds nothing from beyond it.
#pragma once

#include "profile/stacks/chain_cache.h"
#include "profile/stacks/stack_table.h"

// One thread uses a unwinder at a time.
struct unwinder;

// Adds sites to `table` and loads the images that it needs. Borrows all three.
struct unwinder *unwinder_create(struct stack_table *table, struct resolver *resolver,
                                 const struct image_set *images);
void unwinder_destroy(struct unwinder *unwinder);

// Says that a sample's callers will be wanted soon, so that the cache misses of many overlap.
void unwinder_expect(struct unwinder *unwinder, const struct located_sample *located,
                     struct expected_chain *expected);

// The node of the sample's callers in the unwinder's table. The sample must have its details.
// `expected` is what unwinder_expect gave for it, or NULL.
uint32_t unwinder_callers(struct unwinder *unwinder, const struct located_sample *located,
                          const struct expected_chain *expected);

typedef VECTOR(uint64_t) unwound_chain;

// The same callers as an unwound chain (format/unwound_chain.h), which is cut at `most_words`.
void unwinder_write_chain(struct unwinder *unwinder, const struct located_sample *located,
                          size_t most_words, unwound_chain *chain);
