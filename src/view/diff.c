#include "view/diff.h"

#include "base/text.h"
#include "query/caveats.h"
#include "query/positions.h"

#include <math.h>

struct period_unit period_unit_for(const struct event *event, double largest_period)
{
    static const struct period_unit units[] = {{"G", 1e9}, {"M", 1e6}, {"k", 1e3}};
    if (event_is_clock(event))
        return (struct period_unit){"ms", 1e6};
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
        if (largest_period >= 100 * units[i].size)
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
    if (old.line && new.line && old.line != new.line)
        buffer_add_format(&text, " → %u", new.line);
    if (row->loop_number)
        buffer_add_format(&text, "loop %s", row->loop_number);
    return arena_string(&page->arena, buffer_string(&text));
}

static double relative_change(struct difference difference)
{
    return difference.old > 0 ? difference.new / difference.old - 1 : NAN;
}

static void compared_columns(const struct diff_view *view, struct table *table,
                             const struct compared *row)
{
    change_columns(view->page, table, view->unit, row->difference.old, row->difference.new);
    real_column(table, NULL, "±", row->error / view->unit.size);
    count_column(table, "error", NULL, whole(row->error));
    share_column(table, "change_percent", "Of old", relative_change(row->difference),
                 .is_signed = true);
    flag_column(table, "significant", NULL, row->is_significant);
    if (view->comparison->unit != COMPARE_FUNCTIONS) {
        struct source_position old = row->old_position, new = row->new_position;
        text_column(table, NULL, view->comparison->unit == COMPARE_LOOPS ? "Loop" : "Line",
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
    path_column(table, "dso", "Object", function.path, .need = NEED_LOW);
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
        if (!row_limits_allow(limits, table->rows.count, share > 0 ? share : 0)) {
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

static void describe(const struct diff_view *view, const char *event)
{
    struct page *page = view->page;
    const struct compared *total = &view->comparison->total;
    size_t old_runs = view->counterparts->old_count,
           new_runs = view->counterparts->runs.count - old_runs;
    page_add_fact(page, "event", CELL_TEXT, event);
    page_add_fact(page, "old_runs", CELL_COUNT, old_runs);
    page_add_fact(page, "new_runs", CELL_COUNT, new_runs);
    page_add_fact(page, "old_period", CELL_COUNT, whole(total->difference.old));
    page_add_fact(page, "new_period", CELL_COUNT, whole(total->difference.new));
    page_add_fact(page, "error", CELL_COUNT, whole(total->error));
    page_add_fact(page, "significant", CELL_FLAG, total->is_significant);
    page_add_fact(page, "confidence_percent", CELL_COUNT, CONFIDENCE_PERCENT);

    SCOPED_BUFFER struct buffer heading = {0};
    size_t chosen = view->comparison->chosen_count;
    buffer_add_string(&heading, event);
    if (chosen)
        buffer_add_format(&heading, " in %s alone", page_count(page, chosen, "function"));
    buffer_add_format(&heading, ": %.2f → %.2f %s", total->difference.old / view->unit.size,
                      total->difference.new / view->unit.size, view->unit.name);
    if (total->difference.old > 0)
        buffer_add_format(&heading, ", %+.1f%% ± %.1f%%", 100 * relative_change(total->difference),
                          100 * total->error / total->difference.old);
    if (old_runs + new_runs > 2)
        buffer_add_format(&heading, ", as the mean of %zu old and %zu new runs", old_runs,
                          new_runs);
    page->heading = arena_string(&page->arena, buffer_string(&heading));
    if (old_runs + new_runs == 2)
        notes_add(
            &page->notes, NOTE_SINGLE_RUN, 0,
            "with one recording a side the errors are sampling error alone, and runs differ by "
            "more than that; give several with --old and --new");
}

void view_comparison(struct page *page, struct counterparts *counterparts,
                     const struct comparison *comparison, struct row_limits limits,
                     bool for_readers)
{
    const struct series *series = &counterparts->runs.items[0].selection->series.items[0];
    struct diff_view view = {.page = page,
                             .counterparts = counterparts,
                             .comparison = comparison,
                             .unit = period_unit_for(series->event, (double)series->total.period)};
    describe(&view, series->name);
    if (!for_readers) {
        add_table(&view, NULL, ALL_ROWS, limits);
        return;
    }
    const char *title = arena_format(
        &page->arena, "Changed beyond the error, with %d%% confidence in all rows together",
        CONFIDENCE_PERCENT);
    struct table *changed =
        add_table(&view, title, SIGNIFICANT_ROWS, (struct row_limits){limits.least_share});
    if (!changed->rows.count && !changed->footer)
        changed->footer = "Nothing.";
    add_table(&view, "Within the error", INSIGNIFICANT_ROWS, limits);
}

static bool is_about_one_run(const struct note *note)
{
    return text_equals(note->code, NOTE_NO_MATCH) || text_equals(note->code, NOTE_NO_SAMPLES) ||
           text_equals(note->code, NOTE_LOST_SAMPLES) || text_equals(note->code, NOTE_THROTTLED);
}

void describe_run(struct page *page, const struct selection *selection, const char *path)
{
    SCOPED_NOTES struct notes notes = {0};
    page->samples += selection_total(selection).samples;
    selection_add_notes(selection, &notes);
    vector_each(note, &notes) {
        if (is_about_one_run(note) && !text_starts_with(note->message, path))
            notes_add(&page->notes, note->code, note->samples, "%s: %s", path, note->message);
        else
            notes_merge(&page->notes, 0, note->code, note->samples, note->message);
    }
}
