// A web page in the making. All that it shows is one JSON object, whose types page/data.js gives.
// The script in page/ only draws that and navigates.
#pragma once

#include "export/export.h"
#include "render/json.h"
#include "view/listing/listing.h"
#include "view/page.h"

// JSON in which every value is followed by a comma, until its list or object is closed.
void data_add_text(struct buffer *data, const char *text); // with control characters spelt out
void data_add_number(struct buffer *data, uint64_t number);
void data_add_id(struct buffer *data, uint32_t id); // NO_ID is -1
void data_add_share(struct buffer *data, double share);
void data_add_line(struct buffer *data, const struct line *line);
void data_close(struct buffer *data, char bracket);

// Gives `data`, for the member's value to be added.
struct buffer *data_key(struct buffer *data, const char *key);

// `profile` is what the rows' subjects refer to.
void data_add_table(struct buffer *data, const struct table *table, const struct profile *profile);

// Leaves out calls under `least_share`, and more where the page would grow too large.
void data_add_flames(struct buffer *data, const struct selection *selection, double least_share);

// Adds the members `listings`, `listingOf` and `lines`, for as many of the functions as fit, and
// notes on them.
void data_add_listings(struct buffer *data, const struct export_source *source,
                       const id_list *functions, struct notes *notes);

// Lines of `own_file` go by their numbers alone.
void data_add_loop_graph(struct buffer *data, const struct listing *listing, const char *own_file,
                         uint32_t loop);
