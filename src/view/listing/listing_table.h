// Listings for programs: the table `functions`, whose rows each hold a table `instructions`.
#pragma once

#include "view/listing/listing.h"
#include "view/page.h"

struct table *add_listing_table(struct page *page, const struct selection *selection);

// Adds a row for one part of a function, if it has samples or the listing was asked for by it.
void add_listing_part(struct page *page, struct table *table, const struct listing *listing,
                      const struct flow_part *part);
