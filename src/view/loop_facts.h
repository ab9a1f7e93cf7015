// What the listing and the table of loops both say of a loop.
#pragma once

#include "base/buffer.h"
#include "query/study.h"
#include "view/page.h"

// Such as "mm.c:15". For a loop from a system header, the user's own line that led there follows:
// "stl_algo.h:2122 (mm.cc:17)". Adds nothing where the line is not known.
void add_loop_place(struct buffer *text, const struct loop *loop);

// What the body shows outside inner loops, such as "256-bit vector float, 2 divisions".
void add_loop_traits(struct buffer *text, const struct loop *loop);

// Ratios between events that explain a cost. Each is NAN unless both its events were recorded and
// sampled there.
struct cost_ratio {
    const char *field, *title;
    const char *counted, *per; // bare event names
    bool is_share;
};

extern const struct cost_ratio cost_ratios[];
extern const size_t cost_ratio_count;

bool cost_ratio_applies(const struct cost_ratio *ratio, const struct selection *selection);

// `costs` has one for each series.
double cost_ratio_of(const struct cost_ratio *ratio, const struct selection *selection,
                     const struct cost *costs);

// For the columns `latency` and `memory_levels`.
void add_access_cells(struct page *page, struct table *table, const struct access_summary *summary);
