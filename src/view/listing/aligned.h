// The listings of one function in an old build and a new one, row by row.
#pragma once

#include "analysis/diff/counterparts.h"
#include "view/listing/settings.h"
#include "view/page.h"

// The table `functions`, whose rows each hold a table `instructions`; for readers, NULL.
struct table *add_aligned_table(struct page *page, bool for_readers);

// Adds a row to `functions`, or with NULL a table of its own to the page. Costs are means over the
// runs of a side that have the same code as its first.
void view_aligned_listings(struct page *page, struct table *functions,
                           struct counterparts *counterparts, uint32_t counterpart,
                           struct listing_settings settings);
