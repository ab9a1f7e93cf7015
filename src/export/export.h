// Formats for other tools. Each has a file of its own, and a row in cli/command_export.c that says
// how the profile must be counted for it. `notes` already holds the selection's, and may gain more.
#pragma once

#include "query/open_profile.h"
#include "render/output.h"
#include "view/page.h"

// What a format that has room for one number gives as the cost.
enum export_weight {
    WEIGHT_AUTO, // samples where they all weigh the same, else the period
    WEIGHT_SAMPLES,
    WEIGHT_PERIOD
};

struct export_request {
    enum export_weight weight;
    const double *least_share; // NULL for the format's own
    bool shows_arguments;      // of the recorded command
};

void export_folded(struct output *output, const struct selection *selection,
                   enum export_weight weight);
void export_svg(struct output *output, const struct open_profile *open,
                const struct export_request *request, const struct notes *notes);
MUST_CHECK struct error *export_firefox(struct output *output, const struct open_profile *open,
                                        const struct export_request *request,
                                        const struct notes *notes);
MUST_CHECK struct error *export_pprof(struct output *output, const struct open_profile *open,
                                      const struct notes *notes);
MUST_CHECK struct error *export_llvm_sample(struct output *output, const struct open_profile *open,
                                            struct notes *notes);
MUST_CHECK struct error *export_call_timeline(struct output *output, struct open_profile *open,
                                              struct notes *notes);

// Settles WEIGHT_AUTO for the first series.
bool export_counts_samples(const struct selection *selection, enum export_weight weight);

// The recorded command, or else the name of the file. It lasts as long as the page.
const char *export_title(struct page *page, const struct recording *recording,
                         const struct export_request *request);

MUST_CHECK struct error *export_gzipped(struct output *output, const struct buffer *plain);
