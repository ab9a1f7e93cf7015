// Whether a cost differs between two sets of runs by more than chance would make it.
#pragma once

#include "profile/profile.h"

// The mean period of each side, and how far their difference can be trusted.
struct difference {
    double old, new;
    double standard_error;
    unsigned degrees_of_freedom;
};

// `costs` has the old runs and then the new ones.
struct difference difference_of(const struct cost *costs, size_t old_count, size_t new_count);

enum {
    CONFIDENCE_PERCENT = 95,
    MAX_DEGREES_OF_FREEDOM = 200 // from where Student's distribution is as good as normal
};

// Errors for a number of comparisons that must all hold at once.
struct error_bars {
    size_t comparisons;
    double factors[MAX_DEGREES_OF_FREEDOM + 1]; // worked out on first use
};

double error_bar(struct error_bars *bars, struct difference difference);

// The size that Student's t exceeds with this chance.
double student_quantile(double chance, unsigned degrees_of_freedom);
