// What changed between old runs and new ones.
#pragma once

#include "analysis/diff/comparison.h"
#include "view/parts.h"

// The unit in which readers are shown periods.
struct period_unit {
    const char *name;
    double size;
};

struct period_unit period_unit_of(const struct counterparts *counterparts);

struct diff_manner {
    struct row_limits limits;
    bool for_readers;
    size_t chosen_count;            // of the functions that it is limited to; zero if it takes all
    const struct compared *elapsed; // without an error if there is one run a side
};

// Adds the heading, the totals and the table `rows`. Readers get the changes beyond their error in
// one table and, as far as the limits allow, those within it in another.
void view_comparison(struct page *page, struct counterparts *counterparts,
                     const struct comparison *comparison, struct diff_manner manner);

// Adds a build's notes. Most hold for every build, and are given once. The others begin with
// `name`.
void describe_build(struct page *page, const struct selection *selection, const char *name);

enum {
    LEAST_FACTOR = 11 // from which a growth reads better as a factor than as a percentage
};

// Such as "+12.5%", or "×1022" in place of "+102100.0%". NULL if the old cost is nothing.
const char *format_change(struct page *page, struct difference difference);
const char *format_change_with_error(struct page *page, const struct compared *compared);

// `old`, `new` and `change`, for readers in the unit and for programs as periods.
void change_columns(struct page *page, struct table *table, struct period_unit unit, double old,
                    double new);
