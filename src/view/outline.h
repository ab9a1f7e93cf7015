// A table as a reader has arranged it: sorted, filtered and, if it is a tree, partly folded.
//
// Rows are known by their names and not their figures, so the reader's choices carry over to a
// table that is built again from other samples.
#pragma once

#include "base/buffer.h"
#include "base/string_pool.h"
#include "view/table.h"

// All zeros shows every row, in the table's own order.
struct outline_choices {
    const char *sort_title; // of the column that orders siblings, or NULL; kept by the caller
    bool is_reversed;       // otherwise figures descend and text ascends
    struct buffer filter;   // what a row, or one above or below it in the tree, must contain

    // A row is open if its first share is at least this part of the first row's, unless it was
    // toggled.
    double least_open_share;
    MAP(struct {
        uint64_t key;
        bool is_toggled;
    }) rows;
};

void outline_choices_deinit(struct outline_choices *choices);

// Whether a column's greatest values come first, unless the order is reversed.
static inline bool cell_sorts_down(enum cell_type type)
{
    return type == CELL_SHARE || type == CELL_REAL || type == CELL_COUNT || type == CELL_FLAG;
}

struct outline_node {
    uint64_t identity;
    uint32_t parent, first_child, next_sibling;
    bool is_match, leads_to_match, is_within_match;
};

struct outline {
    struct table *table;
    struct outline_choices *choices;
    struct outline_node *nodes; // for each row
    id_list shown;              // rows
    struct string_pool guides;
};

// Borrows both. If the table has guides, they are kept true to what is shown.
void outline_init(struct outline *outline, struct table *table, struct outline_choices *choices);
void outline_deinit(struct outline *outline);

// Works out `shown` again, after the choices have changed.
void outline_arrange(struct outline *outline);

// Whether rows that lie under this one are hidden.
bool outline_is_folded(const struct outline *outline, uint32_t row);

// These two change the choices and arrange.
void outline_toggle(struct outline *outline, uint32_t row);
void outline_open_all(struct outline *outline, bool is_open);

// Where in `shown` the row with this identity is, or else the nearest above it in the tree; NO_ID
// if there is none.
uint32_t outline_find(const struct outline *outline, uint64_t identity);
