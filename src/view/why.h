// The report on why hot spots are slow: as paragraphs for readers, and as a table for programs.
#pragma once

#include "analysis/why/report.h"
#include "query/open_profile.h"
#include "view/page.h"

enum paragraph_kind {
    PARAGRAPH_SPOT,     // the lead is its function, and the text its trips and time
    PARAGRAPH_SOURCE,   // the text is the line at its position
    PARAGRAPH_FINDING,  // the lead is its title
    PARAGRAPH_REMEDY,   // these three have a lead such as "Try"
    PARAGRAPH_REMARK,   // the compiler's
    PARAGRAPH_MEASURED, // of a spot without a finding
};

struct why_paragraph {
    enum paragraph_kind kind;
    const struct spot *spot;
    code_address address; // the instruction that it is about, in the spot's function
    struct source_position position;
    const char *lead, *text; // never NULL
    double share;            // of the spot
    bool is_repeated;        // the remedy before it has the same text
    bool is_doubted;         // the source may not be what was compiled
};

// The page borrows from it, and it from the page. A zeroed one can be deinitialised.
struct why_view {
    struct why_report report;
    VECTOR(struct why_paragraph) paragraphs; // each spot's, beginning with a PARAGRAPH_SPOT
    const char *footer;                      // why there are none, or NULL
};

// Adds the table `spots`, which is for programs only, and the notes. The profile was counted by
// DIMENSIONS_OF_WHY.
void why_view_init(struct why_view *view, struct page *page, const struct open_profile *open,
                   const struct why_request *request);
void why_view_deinit(struct why_view *view);
