// Listings for programs: the table `functions`, whose rows each hold a table `instructions`.
#pragma once

#include "view/listing/series.h"
#include "view/page.h"

struct listing_table {
    struct listing_series *series;
    struct table *table;
    struct row_strings *strings; // of the batch, for each worker
};

// Adds the table to the page. It has a row for each part of a function that has samples or was
// asked for, and takes them from `series` batch by batch while it is rendered.
void listing_table_init(struct listing_table *listed, struct page *page,
                        struct listing_series *series);
void listing_table_deinit(struct listing_table *listed);
