// One function, annotated: its instructions or its source as rows, with costs, labels and arrows.
//
// The analysis behind a listing is made once. Its rows are arranged from that and the settings, and
// can be arranged again after those change or something is opened.
#pragma once

#include "analysis/loop_report.h"
#include "analysis/why/report.h"
#include "base/buffer.h"
#include "code/image/debug_info.h"
#include "code/source/source_file.h"
#include "view/code_notes.h"
#include "view/listing/lanes.h"
#include "view/listing/settings.h"

// What the listings of one selection share.
struct annotator {
    struct analyser analyser;
    struct source_files *sources;
    struct listing_settings settings;
    struct why_report why; // empty unless registers were counted
};

void annotator_init(struct annotator *annotator, const struct selection *selection,
                    struct listing_settings settings);

// For a caller that already has the findings, which it gives up.
void annotator_init_with(struct annotator *annotator, const struct selection *selection,
                         struct listing_settings settings, struct why_report why);
void annotator_deinit(struct annotator *annotator);

// What a listing is of: a function, or only the copies of another that were inlined into it, or
// only one of its loops.
struct listing_subject {
    uint32_t function;
    const char *inlined; // a raw name, or NULL
    const char *loop;    // a number such as "1.2", or NULL
};

enum row_kind {
    ROW_INSTRUCTION,
    ROW_FOLD,    // cold instructions, or source lines, that are not shown
    ROW_SOURCE,  // a line of it
    ROW_LOOP,    // a loop's title
    ROW_IN_LOOP, // says which loop the code below it goes on with
    ROW_PART,    // the title of a cold part, or in source of an inlined call or another file
    ROW_GAP,     // after code that does not go on to the next row
};

struct listing_row {
    enum row_kind kind;
    uint32_t
        instruction; // the first that it stands for or precedes; of source, the hottest; or NO_ID
    uint32_t count;  // of what is folded
    uint32_t loop;   // that it is the title of, or lies in; or NO_ID

    // Of source rows, and of an instruction whose line is not the last one shown.
    const char *file;
    const struct source_file *source; // only of source rows with a file
    uint32_t line;
    uint32_t depth;    // of inlining, in the source view
    uint32_t node;     // of the source tree, or NO_ID
    const char *title; // of a part; of a source line, the costliest inlined call that is closed
    const char *hint;  // on a source line whose cost may be the line before's

    uint32_t target;           // the row that it branches to, or NO_ID
    uint32_t label;            // its number, or NO_ID
    uint32_t lanes[MAX_LANES]; // the arrow in each, or NO_ID
};

// All branches from one side to one row.
struct arrow {
    uint32_t target, first, last; // rows
    bool is_loop;
};

// What branches to an instruction.
struct arrivals {
    uint32_t from_above, from_below;
    uint32_t table_entries, first_entry; // through jump tables
};

struct listing {
    struct annotator *annotator;
    struct listing_subject subject;
    uint32_t loop; // the subject's, or NO_ID
    struct function_analysis analysis;
    struct loop_reports loops;
    VECTOR(const struct spot *) spots; // those of the annotator's that lie in it
    struct decoder *decoder;           // NULL if there is no text
    struct error *decoder_error;

    // For each instruction.
    struct debug_location *debug_locations;
    struct arrivals *arrivals;
    bool *is_opened; // shown although it is cold

    struct cost *totals;      // in each column of the analysis
    struct source_tree *tree; // made when source is first viewed

    enum listing_view view; // as arranged: never VIEW_AUTOMATIC
    VECTOR(struct listing_row) rows;
    VECTOR(struct cost) row_costs; // for each row
    uint32_t *row_of;              // for each instruction the row that shows or folds it
    VECTOR(struct arrow) arrows;
    uint32_t lane_count;
};

// The listing has no rows until it is arranged.
void listing_init(struct listing *listing, struct annotator *annotator,
                  struct listing_subject subject);

// The same for several, side by side.
void listings_init(struct listing *listings, struct annotator *annotator,
                   const struct listing_subject *subjects, size_t count);

void listing_deinit(struct listing *listing);

void listing_arrange(struct listing *listing, enum listing_view view);

// Unfolds a fold, or opens or closes the calls inlined at a source line. Gives false if the row has
// nothing of the kind, and otherwise arranges the listing again.
bool listing_toggle(struct listing *listing, uint32_t row);

void listing_add_notes(const struct listing *listing, struct code_notes *notes);

static inline const struct selection *listing_selection(const struct listing *listing)
{
    return listing->annotator->analyser.selection;
}

static inline struct cost *listing_row_costs(const struct listing *listing, uint32_t row)
{
    return &listing->row_costs.items[row * listing->analysis.width];
}

// The demangled name of what is listed, or a label for unnamed code.
const char *listing_name(const struct listing *listing);

// Where its source begins; zeroed if that is not known.
struct source_position listing_position(const struct listing *listing);

enum {
    MAX_SOURCE_FRAMES = 64
};

// From the subject inwards. None if the instruction is not part of the subject.
size_t listing_frames(const struct listing *listing, uint32_t instruction,
                      struct debug_location frames[MAX_SOURCE_FRAMES]);

// Whether a column of the analysis is drawn. Waits have frames of their own, so for other code
// `off-cpu` is empty and `wall` repeats the running time. Those are drawn only on request.
bool listing_shows_column(const struct listing *listing, size_t column);

// How many of the first `end` columns are drawn.
size_t listing_count_columns(const struct listing *listing, size_t end);

// The loop with a number such as "1.2", or NO_ID.
uint32_t listing_find_loop(const struct listing *listing, const char *number);

// Whether an instruction is part of the subject.
bool listing_includes(const struct listing *listing, uint32_t instruction);

// The line that readers are shown for an instruction: the innermost that is the user's own.
struct source_position listing_line_of(const struct listing *listing, uint32_t instruction);

// The text of a source row; empty where the file was not found.
struct bytes listing_source_text(const struct listing_row *row);

// Whether a row's branch goes back up within a loop.
bool listing_row_repeats(const struct listing *listing, uint32_t row);
