// Adding up the tallies that agree in some respects.
#pragma once

#include "query/selection.h"

// One respect in which tallies can differ: a number for each location (with totals, for each
// frame), or for each context.
// Numbers must depend on the profile's content alone, as they break ties.
struct facet {
    uint32_t *values;
    bool is_of_context;
};

enum {
    MAX_FACETS = 10
};

struct group {
    uint32_t location, context; // the first that agree with it in every facet
    const struct cost *costs;   // for each series
    const struct cost *totals;  // the same with all that it called, or NULL
};

struct groups {
    VECTOR(struct group) groups; // the costliest first
    VECTOR(struct cost) costs;
};

// Only the first `series_count` series are counted.
void groups_init(struct groups *groups, const struct selection *selection, size_t series_count,
                 const struct facet *facets, size_t facet_count);

// The same where hidden frames leave a location's function or line without a say. A group's
// `location` is then a frame: the innermost that is left or, with `is_of_function`, the outermost.
void groups_init_of_frames(struct groups *groups, const struct selection *selection,
                           size_t series_count, const struct facet *facets, size_t facet_count,
                           bool is_of_function);

// A sample counts once towards the total of each group that it has a frame of. A group's `location`
// is then a frame, and groups are ranked by their totals. A sample's own cost goes to its innermost
// frame or, with `is_self_of_function`, to that of the function which holds its code.
void groups_init_with_totals(struct groups *groups, const struct selection *selection,
                             size_t series_count, const struct facet *facets, size_t facet_count,
                             bool is_self_of_function);

void groups_deinit(struct groups *groups);
