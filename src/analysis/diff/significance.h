// Whether a cost differs between two sets of runs by more than chance would make it.
#pragma once

#include "profile/profile.h"

enum {
    CONFIDENCE_PERCENT = 95,
    MAX_DEGREES_OF_FREEDOM = 200 // from where Student's distribution is as good as normal
};

// The chance that a comparison is wrong beyond its errors.
#define WHOLE_RISK ((100 - CONFIDENCE_PERCENT) / 100.0)

// How the runs were made. Wherever each has a cost, the old ones come first.
struct design {
    size_t old_count, new_count;
    bool is_paired;  // each old run was made just before or after the new one of its number
    bool is_counted; // by Callgrind, so that the machine adds no noise
    double risk;     // WHOLE_RISK, or this look's part of it: see looks.h

    // By what share one run is taken to vary, where neither side has a second to show it.
    double assumed_spread;
    double old_samples, new_samples; // the mean of whole runs; zero if unknown
};

static inline size_t design_run_count(const struct design *design)
{
    return design->old_count + design->new_count;
}

// The mean period of each side, and how far their difference can be trusted.
struct difference {
    double old, new;
    double standard_error;
    unsigned degrees_of_freedom;
};

// Each old cost counts `old_factor` times, so that 1.05 tests for a growth of 5%.
struct difference difference_of(const struct cost *costs, const struct design *design,
                                double old_factor);

// Errors for a number of comparisons that must all hold at once.
struct error_bars {
    size_t comparisons;
    double risk;
    double factors[MAX_DEGREES_OF_FREEDOM + 1]; // worked out on first use
};

double error_bar(struct error_bars *bars, struct difference difference);

// The size that Student's t exceeds with this chance.
double student_quantile(double chance, unsigned degrees_of_freedom);
