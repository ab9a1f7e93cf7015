// What a recording holds.
#pragma once

#include "ingest/recording.h"
#include "view/parts.h"

// Adds the table `inputs`, and the fact `format`.
void view_inputs(struct page *page, const struct recording *recording, bool shows_arguments);

// An input's command line, in the page's arena; NULL if it has none.
const char *view_command(struct page *page, const struct input *input, bool shows_arguments);

// Adds the table `events`; with `only_sampled`, text leaves out those that have no samples.
void view_events(struct page *page, const struct selection *selection, bool only_sampled);

// Adds the table `objects`: each sampled image, and where its symbols came from.
void view_objects(struct page *page, const struct selection *selection, struct row_limits limits);
