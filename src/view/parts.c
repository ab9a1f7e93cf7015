#include "view/parts.h"

#include "base/buffer.h"
#include "base/text.h"
#include "code/names/short_name.h"
#include "query/caveats.h"
#include "query/folded_functions.h"

void note_left_out(struct page *page, struct table *table, size_t count, const char *noun,
                   double share)
{
    if (count)
        table->footer = arena_format(&page->arena, "⋯ and %s with %.2f%%",
                                     page_count(page, count, noun), 100 * share);
}

static void add_other_events(struct buffer *heading, const struct selection *selection)
{
    enum {
        MOST_NAMED = 5
    };
    size_t first = MAXIMUM(selection->asked_count, 1), count = selection->series.count;
    for (size_t i = first; i < MINIMUM(count, first + MOST_NAMED); i++)
        buffer_add_format(heading, "%s%s", i == first ? "; -e chooses " : ", ",
                          selection->series.items[i].name);
    if (count > first + MOST_NAMED)
        buffer_add_string(heading, ", ⋯");
}

const char *series_summary(struct page *page, const struct series *series)
{
    if (series->event->is_counted)
        return arena_format(&page->arena, "%s: %s, counted by Valgrind", series->name,
                            page_count(page, series->total.period, "event"));
    const char *amount =
        event_is_clock(series->event)
            ? arena_format(&page->arena, "%.3f s", (double)series->total.period / 1e9)
            : page_count(page, series->total.period, "event");
    return arena_format(&page->arena, "%s: %s, %s", series->name,
                        page_count(page, series->total.samples, "sample"), amount);
}

void describe_selection(struct page *page, const struct selection *selection)
{
    const struct series *series = &selection->series.items[0];
    page_add_fact(page, "event", CELL_TEXT, series->name);
    page_add_fact(page, "samples", CELL_COUNT, series->total.samples);
    page_add_fact(page, "period", CELL_COUNT, series->total.period);

    SCOPED_BUFFER struct buffer heading = {0};
    buffer_add_string(&heading, series_summary(page, series));
    add_other_events(&heading, selection);
    page->heading = arena_copy(&page->arena, heading.items, heading.count);
    page->samples = series->total.samples;
    selection_add_notes(selection, &page->notes);
    selection_add_folding_notes(selection, &page->notes);
}

void cost_columns(struct table *table, struct cost cost, struct cost whole)
{
    share_column(table, "percent", "Share", cost_share(cost, whole));
    count_column(table, "samples", "Samples", cost.samples);
    count_column(table, "period", NULL, cost.period);
}

void self_columns(struct table *table, struct cost cost, struct cost whole)
{
    share_column(table, "percent", "Self", cost_share(cost, whole));
    count_column(table, "samples", NULL, cost.samples);
    count_column(table, "period", NULL, cost.period);
}

void total_columns(struct table *table, struct cost cost, struct cost whole)
{
    share_column(table, "total_percent", "Total", cost_share(cost, whole));
    count_column(table, "total_samples", "Samples", cost.samples);
    count_column(table, "total_period", NULL, cost.period);
}

void series_columns(struct page *page, struct table *table, const struct series *series,
                    struct cost cost, bool is_total)
{
    struct arena *arena = &page->arena;
    const char *name = series->name, *total = is_total ? "total_" : "";
    share_column(table, arena_format(arena, "%s.%spercent", name, total),
                 is_total ? arena_format(arena, "Total %s", name) : name,
                 cost_share(cost, series->total));
    count_column(table, arena_format(arena, "%s.%ssamples", name, total), NULL, cost.samples);
    count_column(table, arena_format(arena, "%s.%speriod", name, total), NULL, cost.period);
}

static const char *marked_label(const struct frames *frames, uint32_t routine, bool is_inlined)
{
    const char *label = routine_label(frames, routine);
    return is_inlined ? arena_format(&frames->profile->strings->arena, "%s" INLINED_MARK, label)
                      : label;
}

void routine_columns(struct table *table, const char *title, const struct frames *frames,
                     uint32_t routine, bool is_inlined)
{
    symbol_column(table, NULL, title, marked_label(frames, routine, is_inlined),
                  .is_indented = true);
    symbol_column(table, "symbol", NULL, routine_name(frames, routine));
    text_column(table, "raw_symbol", NULL, routine_entry(frames, routine)->symbol.raw_name);
}

struct row_subject subject_of_routine(const struct frames *frames, uint32_t routine)
{
    struct row_subject subject = NO_SUBJECT;
    if (routine_is_function(frames, routine))
        subject.function = routine;
    else
        subject.inlined = routine_entry(frames, routine)->symbol.raw_name;
    return subject;
}

const char *page_position(struct page *page, struct source_position at)
{
    return at.line && at.file
               ? arena_format(&page->arena, "%s:%u", path_base_name(at.file), at.line)
               : NULL;
}
