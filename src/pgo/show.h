// A merged profile as a page: its functions by their counts, and its indirect calls by theirs.
#pragma once

#include "pgo/site_positions.h"
#include "view/parts.h"

// The page borrows from `merged` and `positions`.
void view_merged(struct page *page, const struct merged *merged,
                 const struct site_positions *positions, struct row_limits limits);
