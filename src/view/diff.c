#include "view/diff.h"

#include "base/text.h"
#include "query/caveats.h"
#include "query/positions.h"

#include <math.h>

static const struct period_unit milliseconds = {"ms", 1e6};

struct period_unit period_unit_of(const struct counterparts *counterparts)
{
    const struct build *first = counterparts->builds.items;
    const struct series *series = first->selection->series.items;
    static const struct period_unit units[] = {{"G", 1e9}, {"M", 1e6}, {"k", 1e3}};
    if (event_is_clock(series->event))
        return milliseconds;
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
        if ((double)series->total.period / (double)first->run_count >= 100 * units[i].size)
            return units[i];
    }
    return (struct period_unit){"events", 1};
}

static uint64_t whole(double period)
{
    return period < 0x1p64 ? (uint64_t)round(period) : UINT64_MAX;
}

void change_columns(struct page *page, struct table *table, struct period_unit unit, double old,
                    double new)
{
    // Either column goes where it is blank, so both give the unit.
    real_column(table, NULL, arena_format(&page->arena, "Old %s", unit.name),
                old > 0 ? old / unit.size : NAN);
    real_column(table, NULL, arena_format(&page->arena, "New %s", unit.name),
                new > 0 ? new / unit.size : NAN);
    real_column(table, NULL, "Change", old > 0 || new > 0 ? (new - old) / unit.size : NAN,
                .is_signed = true);
    count_column(table, "old_period", NULL, whole(old));
    count_column(table, "new_period", NULL, whole(new));
}

struct diff_view {
    struct page *page;
    struct counterparts *counterparts;
    const struct comparison *comparison;
    struct period_unit unit;
};

// Such as "mm.c:15 → 17", or "loop 1.2" where there are no lines.
static const char *format_position(struct page *page, const struct compared *row)
{
    struct source_position old = row->old_position, new = row->new_position;
    struct source_position shown = old.line ? old : new;
    SCOPED_BUFFER struct buffer text = {0};
    if (shown.line)
        buffer_add_format(&text, "%s:%u", path_base_name(shown.file), shown.line);
    if (old.line && new.line && !text_equals(path_base_name(old.file), path_base_name(new.file)))
        buffer_add_format(&text, " → %s", page_position(page, new));
    else if (old.line && new.line && old.line != new.line)
        buffer_add_format(&text, " → %u", new.line);
    if (row->loop_number)
        buffer_add_format(&text, "loop %s", row->loop_number);
    return arena_string(&page->arena, buffer_string(&text));
}

static double relative_change(struct difference difference)
{
    return difference.old > 0 ? difference.new / difference.old - 1 : NAN;
}

const char *format_change(struct page *page, struct difference difference)
{
    double change = relative_change(difference);
    if (change >= LEAST_FACTOR - 1)
        return arena_format(&page->arena, "×%.0f", change + 1);
    return isnan(change) ? NULL : arena_format(&page->arena, "%+.1f%%", 100 * change);
}

static void compared_columns(const struct diff_view *view, struct table *table,
                             const struct compared *row)
{
    change_columns(view->page, table, view->unit, row->difference.old, row->difference.new);
    real_column(table, NULL, "±", row->error / view->unit.size);
    count_column(table, "error", NULL, whole(row->error));
    double change = relative_change(row->difference);
    share_column(table, "change_percent", NULL, change);
    share_column(table, NULL, "Of old", change < LEAST_FACTOR - 1 ? change : NAN,
                 .is_signed = true);
    text_column(table, NULL, "Factor",
                change >= LEAST_FACTOR - 1 ? format_change(view->page, row->difference) : NULL);
    flag_column(table, "significant", NULL, row->is_significant);
    enum comparison_unit unit = view->comparison->request.unit;
    if (unit == COMPARE_LOOPS || unit == COMPARE_LINES) {
        struct source_position old = row->old_position, new = row->new_position;
        text_column(table, NULL, unit == COMPARE_LOOPS ? "Loop" : "Line",
                    format_position(view->page, row));
        path_column(table, "file", NULL, new.line ? new.file : old.file);
        number_column(table, "old_line", NULL, number_unless_zero(old.line));
        number_column(table, "new_line", NULL, number_unless_zero(new.line));
        number_column(table, "depth", NULL, number_unless_zero(row->depth));
    }
    struct counterparts *counterparts = view->counterparts;
    struct counterpart function =
        IF_ROW(table, counterparts->functions.items[row->key.counterpart]);
    const char *name = readable_name(function.key.raw_name, &counterparts->strings);
    path_column(table, "dso", "Object", function.path,
                .need = unit == COMPARE_OBJECTS ? NEED_ALWAYS : NEED_LOW);
    if (unit == COMPARE_OBJECTS)
        return;
    symbol_column(table, NULL, "Function", name ? name : "[unnamed]");
    symbol_column(table, "symbol", NULL, name);
    text_column(table, "raw_symbol", NULL, function.raw_name);
}

enum wanted_rows {
    ALL_ROWS,
    SIGNIFICANT_ROWS,
    INSIGNIFICANT_ROWS
};

static struct table *add_table(const struct diff_view *view, const char *title,
                               enum wanted_rows wanted, struct row_limits limits)
{
    struct table *table = page_add_table(view->page, "rows", title);
    compared_columns(view, table, &(struct compared){0});
    struct difference total = view->comparison->total.difference;
    size_t left_out = 0;
    vector_each(row, &view->comparison->rows) {
        if (wanted != ALL_ROWS && row->is_significant != (wanted == SIGNIFICANT_ROWS))
            continue;
        double share =
            MAXIMUM(row->difference.old, row->difference.new) / MAXIMUM(total.old, total.new);
        // Exact counts make a change certain that is too small to print.
        bool shows_as_zero =
            wanted == SIGNIFICANT_ROWS &&
            fabs(row->difference.new - row->difference.old) < 0.005 * view->unit.size;
        if (shows_as_zero || !row_limits_allow(limits, table->rows.count, share > 0 ? share : 0)) {
            left_out++;
            continue;
        }
        table_begin_row(table, NO_SUBJECT);
        compared_columns(view, table, row);
    }
    if (left_out)
        table->footer =
            arena_format(&view->page->arena, "⋯ and %s", page_count(view->page, left_out, "other"));
    return table;
}

const char *format_change_with_error(struct page *page, const struct compared *compared)
{
    struct difference means = compared->difference;
    const char *change = format_change(page, means);
    if (!change || compared->error == 0 || relative_change(means) >= LEAST_FACTOR - 1)
        return change;
    double share = compared->error / means.old;
    return share >= LEAST_FACTOR - 1
               ? arena_format(&page->arena, "%s with a far larger error", change)
               : arena_format(&page->arena, "%s ± %.1f%%", change, 100 * share);
}

// Such as "2.00 → 1.00 ms, -50.0% ± 1.2%".
static const char *format_total(struct page *page, const struct compared *total,
                                struct period_unit unit)
{
    struct difference means = total->difference;
    SCOPED_BUFFER struct buffer text = {0};
    buffer_add_format(&text, "%.2f → %.2f %s", means.old / unit.size, means.new / unit.size,
                      unit.name);
    if (means.old > 0)
        buffer_add_format(&text, ", %s", format_change_with_error(page, total));
    return arena_string(&page->arena, buffer_string(&text));
}

static void describe(const struct diff_view *view, const char *event, size_t chosen_count)
{
    struct page *page = view->page;
    const struct compared *total = &view->comparison->total;
    const struct design *design = &view->comparison->request.design;
    page_add_fact(page, "event", CELL_TEXT, event);
    page_add_fact(page, "old_runs", CELL_COUNT, design->old_count);
    page_add_fact(page, "new_runs", CELL_COUNT, design->new_count);
    page_add_fact(page, "old_period", CELL_COUNT, whole(total->difference.old));
    page_add_fact(page, "new_period", CELL_COUNT, whole(total->difference.new));
    page_add_fact(page, "error", CELL_COUNT, whole(total->error));
    page_add_fact(page, "significant", CELL_FLAG, total->is_significant);
    page_add_fact(page, "confidence_percent", CELL_COUNT, CONFIDENCE_PERCENT);

    SCOPED_BUFFER struct buffer heading = {0};
    buffer_add_string(&heading, event);
    if (chosen_count)
        buffer_add_format(&heading, " in %s %s", page_count(page, chosen_count, "function"),
                          view->comparison->request.with_callees ? "with callees" : "alone");
    buffer_add_format(&heading, ": %s", format_total(page, total, view->unit));
    if (design_run_count(design) > 2)
        buffer_add_format(&heading, ", as the mean of %zu old and %zu new runs", design->old_count,
                          design->new_count);
    page->heading = arena_string(&page->arena, buffer_string(&heading));
    if (design_run_count(design) == 2)
        notes_add(&page->notes, NOTE_SINGLE_RUN, 0,
                  "with one recording a side the errors are sampling error alone, and runs differ "
                  "by more than that; give several with --old and --new, or use --run");
    if (sides_are_one_build(view->counterparts))
        notes_add(&page->notes, NOTE_SAME_BUILD, 0,
                  "the sampled code is of one build on both sides, so any change comes from the "
                  "input or the machine; if you meant two builds, check which ones ran");
}

static void describe_elapsed(const struct diff_view *view, const struct compared *elapsed)
{
    struct page *page = view->page;
    page_add_fact(page, "old_elapsed", CELL_COUNT, whole(elapsed->difference.old));
    page_add_fact(page, "new_elapsed", CELL_COUNT, whole(elapsed->difference.new));
    page_add_fact(page, "elapsed_error", CELL_NUMBER,
                  elapsed->error > 0 ? (int64_t)MINIMUM(elapsed->error, 0x1p62) : NO_NUMBER);
    if (elapsed->difference.old > 0 && elapsed->difference.new > 0)
        page->subheading =
            arena_format(&page->arena, "wall time: %s", format_total(page, elapsed, milliseconds));
}

void view_comparison(struct page *page, struct counterparts *counterparts,
                     const struct comparison *comparison, struct diff_manner manner)
{
    struct diff_view view = {.page = page,
                             .counterparts = counterparts,
                             .comparison = comparison,
                             .unit = period_unit_of(counterparts)};
    describe(&view, counterparts->builds.items->selection->series.items->name, manner.chosen_count);
    describe_elapsed(&view, manner.elapsed);
    if (!manner.for_readers) {
        add_table(&view, NULL, ALL_ROWS, manner.limits);
        return;
    }
    const char *title = arena_format(
        &page->arena, "Changed beyond the error, with %d%% confidence in all rows together",
        CONFIDENCE_PERCENT);
    struct table *changed =
        add_table(&view, title, SIGNIFICANT_ROWS, (struct row_limits){manner.limits.least_share});
    if (!changed->rows.count && !changed->footer)
        changed->footer = comparison->total.is_significant
                              ? "The total did, but no row by itself."
                              : "No row; a change may still hide within the errors below.";
    add_table(&view, "Within the error", INSIGNIFICANT_ROWS, manner.limits);
}

void describe_build(struct page *page, const struct selection *selection, const char *name)
{
    SCOPED_NOTES struct notes notes = {0};
    page->samples += selection_total(selection).samples;
    selection_add_notes(selection, &notes);
    vector_each(note, &notes) {
        if (text_equals(note->code, NOTE_NO_MATCH))
            notes_add(&page->notes, note->code, note->samples, "%s: %s", name, note->message);
        else if (!text_equals(note->code, NOTE_NO_SAMPLES)) // which is told of each run
            notes_merge(&page->notes, 0, note->code, note->samples, note->message);
    }
}
