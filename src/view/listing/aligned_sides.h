// The listing of a function on each side of a comparison, reduced to what aligning them needs.
#pragma once

#include "analysis/diff/loop_matching.h"
#include "view/listing/aligned.h"

// An instruction or a loop's title, with all that is needed once its listing is gone.
struct side_row {
    const char *label, *text; // `label` is NULL for what is no instruction
    uint64_t kind, wording;   // hashes: of its mnemonic, and of all but the addresses in it
    code_address address;     // NO_ADDRESS for a title
    struct source_position position;
    double period;
    uint64_t loop; // a hash of its innermost loop's statement, the same in every build; or zero
};

struct side {
    VECTOR(struct side_row) rows;
    double period;
    size_t run_count;
    bool has_statements; // for any of its loops
};

// What all functions' listings share. It points into itself.
struct side_reader {
    struct page *page; // whose arena gets the rows' text
    struct counterparts *counterparts;
    struct aligning how;
    struct annotator *annotators; // for each build
    struct line_matcher lines;
    struct loop_matcher loops;
    bool shows_totals;
};

void side_reader_init(struct side_reader *reader, struct page *page,
                      struct counterparts *counterparts, struct aligning how);
void side_reader_deinit(struct side_reader *reader);

// The subjects are those of one counterpart.
void read_sides(struct side_reader *reader, const struct diff_subject *first,
                const struct diff_subject *end, struct side *old, struct side *new);
