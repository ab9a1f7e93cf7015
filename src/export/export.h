// Formats for other tools. Each has a file of its own, and a row in cli/command_export.c that says
// how the profile must be counted for it. `notes` already holds the selection's, and may gain more.
#pragma once

#include "query/open_profile.h"
#include "render/output.h"

// What a format that has room for one number gives as the cost.
enum export_weight {
    WEIGHT_AUTO, // samples where they all weigh the same, else the period
    WEIGHT_SAMPLES,
    WEIGHT_PERIOD
};

void export_folded(struct output *output, const struct selection *selection,
                   enum export_weight weight);
MUST_CHECK struct error *export_pprof(struct output *output, const struct open_profile *open,
                                      const struct notes *notes);
MUST_CHECK struct error *export_llvm_sample(struct output *output, const struct open_profile *open,
                                            struct notes *notes);
MUST_CHECK struct error *export_call_timeline(struct output *output, struct open_profile *open,
                                              struct notes *notes);
