// Where the cost goes: a row for each combination of some keys, the costliest first.
#pragma once

#include "view/parts.h"
#include "view/sort_keys.h"

struct report_request {
    sort_key_list keys;
    struct row_limits limits;
    bool has_totals; // the selection must then have been counted by stack
};

// With no names, the keys are the object and the function.
MUST_CHECK struct error *report_request_init(struct report_request *request,
                                             const string_list *key_names);
void report_request_deinit(struct report_request *request);

// What the rows of a report are made from.
struct report_groups {
    struct key_sources sources;
    struct groups groups;
};

void report_groups_init(struct report_groups *found, const struct selection *selection,
                        const struct report_request *request, struct notes *notes);
void report_groups_deinit(struct report_groups *found);

// Adds the table `rows`.
struct table *view_report(struct page *page, const struct selection *selection,
                          const struct report_request *request);

// The same by the default keys.
struct table *view_functions(struct page *page, const struct selection *selection,
                             struct row_limits limits);
