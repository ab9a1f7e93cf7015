// One web page that holds all that it needs.
#pragma once

#include "query/open_profile.h"
#include "render/output.h"
#include "view/listing/settings.h"

struct html_request {
    const struct search_paths *paths; // by which to tell whether source may be shared
    struct listing_settings listing;
    const double *least_share; // or NULL
    bool omits_source, shows_arguments;
};

// The timeline needs a count BY_SAMPLE, in which a trace lends samples no stacks. Those matter
// more, so this counts such a recording again.
void html_keep_traced_stacks(struct open_profile *open);

// The page shows `notes`, and adds its own to them.
void export_html(struct output *output, const struct open_profile *open,
                 const struct html_request *request, struct notes *notes);
