// What changed between old runs and new ones.
#pragma once

#include "analysis/diff/comparison.h"
#include "view/parts.h"

// The unit in which readers are shown periods.
struct period_unit {
    const char *name;
    double size;
};

struct period_unit period_unit_for(const struct event *event, double largest_period);

// Adds the heading, the totals and the table `rows`. Readers get the changes beyond their error in
// one table and, as far as the limits allow, those within it in another.
void view_comparison(struct page *page, struct counterparts *counterparts,
                     const struct comparison *comparison, struct row_limits limits,
                     bool for_readers);

// Adds a run's notes. Most hold for every run, and are given once. Those that make a run seem
// cheaper begin with its path.
void describe_run(struct page *page, const struct selection *selection, const char *path);

// `old`, `new` and `change`, for readers in the unit and for programs as periods.
void change_columns(struct page *page, struct table *table, struct period_unit unit, double old,
                    double new);
