// A whole answer: a few facts, some tables, and notes on what it could not see.
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/notes.h"
#include "view/table.h"

// A zeroed page is empty.
struct page {
    const char *opening, *verdict, *advice; // lines above the heading, or NULL
    const char *heading;                    // for readers, or NULL
    const char *subheading;                 // a line below it, or NULL
    struct table *facts; // one row, which becomes the top-level fields in JSON; or NULL
    VECTOR(struct table *) tables;
    size_t main_table; // the one that CSV holds
    struct notes notes;
    bool lists_all_notes; // in text too, which otherwise leaves out the repetitive ones
    uint64_t samples;     // of which the notes' are a part; zero if unknown
    struct arena arena;   // for the strings of all these
};

struct table *page_add_table(struct page *page, const char *field, const char *title);
void page_deinit(struct page *page);
#define SCOPED_PAGE SCOPED(page_deinit)

// As in page_add_fact(page, "samples", CELL_COUNT, 42). A value of the wrong type does not compile.
#define page_add_fact(page, field, type, value)                                                    \
    page_add_fact_cell(page, field, type, TYPED_CELL(type, value))
void page_add_fact_cell(struct page *page, const char *field, enum cell_type type, union cell cell);

// As in "1,234 samples", in the page's arena. The noun's plural ends in "s".
const char *page_count(struct page *page, uint64_t count, const char *noun);

// In hexadecimal, in the page's arena; NULL if there is none.
const char *page_build_id(struct page *page, const struct build_id *id);
