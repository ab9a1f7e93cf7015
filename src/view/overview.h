// The first look at a profile: its events, and its hottest functions and loops.
#pragma once

#include "view/parts.h"

struct overview_request {
    struct row_limits functions, loops;
    bool is_for_readers;
};

void view_overview(struct page *page, const struct selection *selection,
                   const struct overview_request *request);
