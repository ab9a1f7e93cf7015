// Keeps look-ups quick in a process that descends from thousands, each of which mapped something.
//
// A look-up that misses goes from parent to parent. So the family tree is cut into lines that each
// follow the child with the most descendants, and what a line's members had mapped when they forked
// is copied into one address space. The way up from any process then meets few lines.
#pragma once

#include "base/error.h"
#include "profile/spaces/address_space.h"

enum {
    // Of one process, those that have generated code. No line goes through them.
    MAX_GENERATING_ANCESTORS = 256
};

typedef VECTOR(struct address_space *) address_space_list;

// `forked` all have parents, and come after those. Each has its overlays by now. They are given
// new parents that answer alike, which are added to `lines` for the caller to deinitialise and
// free.
MUST_CHECK struct error *shorten_lineages(const address_space_list *forked,
                                          address_space_list *lines);
