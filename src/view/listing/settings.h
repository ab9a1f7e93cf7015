// How listings look. All zeros is the default.
#pragma once

#include "base/common.h"

enum listing_view {
    VIEW_AUTOMATIC, // mixed where source is found, else assembly
    VIEW_ASSEMBLY,
    VIEW_SOURCE,
    VIEW_MIXED
};

enum label_style {
    LABELS_LOCAL,
    LABELS_OFFSET,
    LABELS_ADDRESS
};

enum arrow_choice {
    ARROWS_LOOPS,
    ARROWS_ALL,
    ARROWS_NONE
};

enum cost_unit {
    UNIT_PERCENT,
    UNIT_SAMPLES,
    UNIT_PERIOD,
    UNIT_MILLISECONDS // of a clock; other events are then in percent
};

// The choices are ints, so that the table of options can set them.
struct listing_settings {
    int syntax;       // enum syntax
    int labels;       // enum label_style
    int arrows;       // enum arrow_choice
    int unit;         // enum cost_unit
    bool is_of_whole; // percentages are of all samples, not of the function's
    bool shows_cold, shows_arrivals;
    bool hides_inlining;     // all cost stays with the function's own lines
    bool opens_all_inlining; // also what came from system headers
};
