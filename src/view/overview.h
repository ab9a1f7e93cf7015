// The first look at a profile: its times, events and waits, and its hottest functions and loops.
#pragma once

#include "query/open_profile.h"
#include "view/parts.h"

struct overview_request {
    struct row_limits waits, functions, loops;
    bool is_for_readers;
};

void view_overview(struct page *page, const struct open_profile *open,
                   const struct overview_request *request);
