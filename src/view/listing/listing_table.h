// Listings for programs: the table `functions`, whose rows each hold a table `instructions`.
#pragma once

#include "view/listing/listing.h"
#include "view/page.h"

struct table *add_listing_table(struct page *page);

// Adds a row for the part that the listing was asked for, and for each other that has samples.
void add_listing_rows(struct page *page, struct table *table, const struct listing *listing);
