// Says what the filters left of a recording, for output that is read without its command line.
#pragma once

#include "query/open_profile.h"
#include "view/page.h"

// As in "threads named io, log; 1.000 s to 2.500 s; stacks through parse", in the page's arena.
// NULL if nothing was filtered.
const char *filter_summary(struct page *page, const struct open_profile *open);
