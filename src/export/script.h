// Every sample, in the text that `perf script` prints by default and many tools read.
#pragma once

#include "ingest/recording.h"
#include "query/selection.h"
#include "render/output.h"

// The selection's profile was counted with this filter and BY_STACK.
void render_script(struct output *output, const struct recording *recording,
                   const struct sample_filter *filter, const struct selection *selection);
