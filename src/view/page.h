// A whole answer: a few facts, some tables, and notes on what it could not see.
#pragma once

#include "base/arena.h"
#include "base/notes.h"
#include "view/table.h"

// A zeroed page is empty.
struct page {
    const char *heading; // for readers, or NULL
    struct table *facts; // one row, which becomes the top-level fields in JSON; or NULL
    VECTOR(struct table *) tables;
    size_t main_table; // the one that CSV holds
    struct notes notes;
    bool lists_all_notes; // also to readers, who are otherwise spared the repetitive ones
    uint64_t samples;     // of which the notes' are a part; zero if unknown
    struct arena arena;   // for the strings of all these
};

struct table *page_add_table(struct page *page, const char *field, const char *title);
void page_add_fact(struct page *page, const char *field, enum cell_type type, union cell value);
void page_deinit(struct page *page);
#define SCOPED_PAGE SCOPED(page_deinit)

// As in "1,234 samples", in the page's arena. The noun's plural ends in "s".
const char *page_count(struct page *page, uint64_t count, const char *noun);
