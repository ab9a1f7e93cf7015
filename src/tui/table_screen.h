// Any table, to be sorted, filtered, unfolded and zoomed from.
#pragma once

#include "tui/browser.h"
#include "tui/screen.h"

struct table_request {
    struct page *page; // to add the table to
    const struct browser_request *request;
    const struct selection *selection;
    const id_list *functions; // NULL for the whole program
    const char *inlined;      // the raw name of a call that is meant in their place, or NULL
    bool is_bottom_up;
};

struct table_source {
    struct table *(*build)(const struct table_request *wanted);
    unsigned dimensions;
    enum row_meaning meaning;
    bool can_do_without;     // see screen
    double least_open_share; // see outline_choices
    const char *activity;    // what to say meanwhile, if building can take long
    bool is_bottom_up;       // of calls
};

// Without subjects, the table is of the whole program.
struct screen *table_screen_create(struct browser *browser, struct table_source source,
                                   const subject_list *subjects);
