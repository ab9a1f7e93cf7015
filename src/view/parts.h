// What many views show, so that it looks the same in all of them.
#pragma once

#include "query/frames.h"
#include "view/page.h"

// How much of a ranking to show.
struct row_limits {
    double least_share;
    size_t most_rows; // zero for any number
};

static inline bool row_limits_allow(struct row_limits limits, size_t rows_before, double share)
{
    return share >= limits.least_share && (!limits.most_rows || rows_before < limits.most_rows);
}

// For a number_column, where zero means that it is not known.
static inline int64_t count_unless_zero(uint64_t count)
{
    return count ? (int64_t)MINIMUM(count, INT64_MAX) : NO_NUMBER;
}

// Tells readers what the limits left out of a table, if anything.
void note_left_out(struct page *page, struct table *table, size_t count, const char *noun,
                   double share);

// As in "cpu-clock: 4,000 samples, 1.000 s".
const char *series_summary(struct page *page, const struct series *series);

// As in "queue.c:42", or NULL.
const char *page_position(struct page *page, struct source_position at);

// The heading, the facts `event`, `samples` and `period`, and the selection's notes.
void describe_selection(struct page *page, const struct selection *selection);

// Groups of columns. Unlike a single column's value, their arguments are evaluated for the blank
// row too; see IF_ROW.

// `percent`, `samples` and `period`. Beside totals, readers get only the share, as "Self".
void cost_columns(struct table *table, struct cost cost, struct cost whole);
void self_columns(struct table *table, struct cost cost, struct cost whole);
// `total_percent`, `total_samples` and `total_period`.
void total_columns(struct table *table, struct cost cost, struct cost whole);
// For a series after the first, with its name in front: `instructions.samples`, or
// `instructions.total_samples`.
void series_columns(struct page *page, struct table *table, const struct series *series,
                    struct cost cost, bool is_total);

// `symbol` and `raw_symbol`, and for readers a label under this title.
void routine_columns(struct table *table, const char *title, const struct frames *frames,
                     uint32_t routine, bool is_inlined);

static inline const char *routine_object(const struct frames *frames, uint32_t routine)
{
    return profile_image_path(frames->profile, routine_entry(frames, routine)->image);
}

struct row_subject subject_of_routine(const struct frames *frames, uint32_t routine);
