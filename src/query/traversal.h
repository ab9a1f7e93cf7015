// A preorder walk over the stacks of some tallies that visits what they share only once. All
// questions about stacks are answered by one.
#pragma once

#include "query/selection.h"

// Each location stands for some items, such as its frames or the loops that it is in: those from
// `firsts[location]` up to `firsts[location + 1]`, the outermost first. Where `firsts` is NULL the
// item is the location.
struct traversal {
    const uint32_t *firsts;

    // `depth` counts from one. `total` is the cost of all from entering the item to leaving it, and
    // `is_sampled` says that the item is the innermost of a tally's own location.
    void (*enter)(struct traversal *traversal, uint32_t item, uint32_t depth);
    void (*leave)(struct traversal *traversal, uint32_t item, uint32_t depth, struct cost total,
                  bool is_sampled);
};

// The tallies of a series, in the order that a traversal needs.
void traversal_list_tallies(const struct selection *selection, uint32_t series, id_list *tallies);

// `tallies` may be any part of such a list.
void traverse_tallies(struct traversal *traversal, const struct profile *profile,
                      const uint32_t *tallies, size_t count);

// Traverses all of a series.
void traverse_series(struct traversal *traversal, const struct selection *selection,
                     uint32_t series);
