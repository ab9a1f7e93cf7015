// A web page in the making. All that it shows is one JSON object, whose types page/data.js gives.
// The script in page/ adds up the stacks of a selection, draws and navigates.
#pragma once

#include "export/html/source_filter.h"
#include "export/html/stacks.h"
#include "render/json_writer.h"
#include "view/listing/listing.h"
#include "view/page.h"

// `profile` is what the rows' subjects refer to.
void html_add_table(struct json *json, const struct table *table, const struct profile *profile);

void html_add_notes(struct json *json, const struct notes *notes);

// Adds the member `spots`, which has the findings of `why`, and notes on them. Marks the spots'
// locations. The caller owns the report.
struct why_report html_add_spots(struct json *json, const struct open_profile *open,
                                 struct source_filter *filter, struct location_marks *marks,
                                 struct page *page);

// Adds the members that hold the stacks and the timeline, and marks in `is_linked` the locations
// that they refer to. May thin out `stacks`.
void html_add_calls(struct json *json, const struct open_profile *open, struct page_stacks *stacks,
                    bool *is_linked);

struct listings_request {
    struct listing_settings settings;
    struct why_report why; // is given up
    struct source_filter *filter;
    id_list functions;     // those that come first get the room
    const bool *is_linked; // for each location, whether the page needs its instruction
    const bool *is_waiter; // and whether that must stay out of folds, although it hardly ran
};

// Adds the members that hold the listings, for as many of the functions as fit, and notes on them.
void html_add_listings(struct json *json, const struct selection *selection,
                       const struct listings_request *request, struct notes *notes);

// Shows the instruction that a hot loop's link leads to, however little of its function it is.
void html_unfold_hot_loops(struct listing *listing);

// The loops that were sampled, and the flow graphs of the hot ones. Lines of `own_file`
// go by their numbers alone.
void html_add_loops(struct json *json, const struct listing *listing, const char *own_file);
