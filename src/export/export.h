// Formats for other tools. Each has a file of its own, and a row in export.c.
#pragma once

#include "query/open_profile.h"
#include "render/output.h"
#include "view/listing/settings.h"

// What a format that has room for one number gives as the cost.
enum export_weight {
    WEIGHT_AUTO, // samples where they all weigh the same, else the period
    WEIGHT_SAMPLES,
    WEIGHT_PERIOD
};

struct export_source {
    struct open_profile *open;
    const struct selection *selection; // of the open profile
    enum export_weight weight;
    struct notes *notes; // for the user, who already gets the selection's

    // For a page.
    const struct search_paths *paths;
    struct listing_settings listing;
    const double *least_share; // or NULL
    bool omits_source, shows_arguments;
};

struct export_format {
    const char *name;
    unsigned dimensions; // what the count must tell apart
    bool is_binary;      // and so not for a terminal
    struct error *(*write)(struct output *output, const struct export_source *source);
};

extern const struct export_format folded_format, html_format, pprof_format, trace_format,
    llvm_sample_format;

// By its name or, if that is NULL, by the suffix of the output's path, which may be NULL too.
MUST_CHECK struct error *export_format_find(const char *name, const char *path,
                                            const struct export_format **format);
