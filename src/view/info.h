// What a recording holds.
#pragma once

#include "ingest/recording.h"
#include "view/parts.h"

// Adds the table `inputs`, and the fact `format`.
void view_inputs(struct page *page, const struct recording *recording);

// Adds the table `events`; with `only_sampled`, readers are spared those that have no samples.
void view_events(struct page *page, const struct selection *selection, bool only_sampled);

// Adds the table `objects`: each sampled image, and where its symbols came from.
void view_objects(struct page *page, const struct selection *selection, struct row_limits limits);
