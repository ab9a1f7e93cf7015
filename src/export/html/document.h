// A web page in the making. All that it shows is one JSON object, whose types page/data.js gives.
// The script in page/ only draws that and navigates.
#pragma once

#include "export/html/html.h"
#include "render/json_writer.h"
#include "view/listing/listing.h"
#include "view/page.h"

// `profile` is what the rows' subjects refer to.
void html_add_table(struct json *json, const struct table *table, const struct profile *profile);

// Leaves out calls under `least_share`, and more where the page would grow too large.
void html_add_flames(struct json *json, const struct selection *selection, double least_share);

// Adds the members `listings`, `listingOf` and `lines`, for as many of the functions as fit, and
// notes on them.
void html_add_listings(struct json *json, const struct selection *selection,
                       const struct html_request *request, const id_list *functions,
                       struct notes *notes);

// Lines of `own_file` go by their numbers alone.
void html_add_loop_graph(struct json *json, const struct listing *listing, const char *own_file,
                         uint32_t loop);
