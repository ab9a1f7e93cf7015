// What the listing and the table of loops both say of a loop.
#pragma once

#include "analysis/function.h"
#include "base/buffer.h"
#include "view/page.h"

// Such as "mm.c:15". For a loop from a system header, the user's own line that led there follows:
// "stl_algo.h:2122 (mm.cc:17)". Adds nothing where the line is not known.
void add_loop_place(struct buffer *text, const struct loop *loop);

// "not repeated", "irreducible", or NULL for an ordinary loop.
const char *loop_shape(const struct loop *loop, const struct loop_path *path);

// What ran outside inner loops, such as "256-bit vector float, 2 divisions", and then its shape.
void add_loop_traits(struct buffer *text, const struct loop *loop, const struct loop_path *path);

// For the columns `latency` and `memory_levels`.
void add_access_cells(struct page *page, struct table *table, const struct access_summary *summary);
