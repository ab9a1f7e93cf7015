// Ratios between events that explain a cost, such as instructions per cycle.
#pragma once

#include "query/selection.h"

struct ratio_kind {
    const char *field, *title;
    const char *counted, *per; // bare event names
    bool is_share;
};

struct ratio {
    const struct ratio_kind *kind;
    uint32_t counted, per; // series
};

typedef VECTOR(struct ratio) ratio_list;

enum {
    MOST_RATIOS = 7
};

// Those whose two events were sampled in the same inputs.
void selection_ratios(const struct selection *selection, ratio_list *ratios);

// Says which are missing only because their events were not recorded alike.
void note_withheld_ratios(const struct selection *selection, const ratio_list *ratios,
                          struct notes *notes);

// `costs` has one for each series. NAN where the second event has no sample.
double ratio_value(const struct ratio *ratio, const struct cost *costs);
