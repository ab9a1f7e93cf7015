#include "view/parts.h"

#include "base/buffer.h"
#include "query/caveats.h"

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

void describe_selection(struct page *page, const struct selection *selection)
{
    const struct series *series = &selection->series.items[0];
    page_add_fact(page, "event", CELL_TEXT, (union cell){.text = series->name});
    page_add_fact(page, "samples", CELL_COUNT, (union cell){.count = series->total.samples});
    page_add_fact(page, "period", CELL_COUNT, (union cell){.count = series->total.period});

    SCOPED_BUFFER struct buffer heading = {0};
    buffer_add_format(&heading, "%s: %s, ", series->name,
                      page_count(page, series->total.samples, "sample"));
    if (event_is_clock(series->event))
        buffer_add_format(&heading, "%.3f s", (double)series->total.period / 1e9);
    else
        buffer_add_string(&heading, page_count(page, series->total.period, "event"));
    add_other_events(&heading, selection);
    page->heading = arena_copy(&page->arena, heading.items, heading.count);
    selection_add_notes(selection, &page->notes);
}

void add_cost_columns(struct table *table)
{
    table_add_columns(table, {"percent", "Share", CELL_SHARE}, {"samples", "Samples", CELL_COUNT},
                      {"period", NULL, CELL_COUNT});
}

void add_series_columns(struct page *page, struct table *table, const struct series *series)
{
    struct arena *arena = &page->arena;
    table_add_columns(table,
                      {arena_format(arena, "%s.percent", series->name), series->name, CELL_SHARE},
                      {arena_format(arena, "%s.samples", series->name), NULL, CELL_COUNT},
                      {arena_format(arena, "%s.period", series->name), NULL, CELL_COUNT});
}

void add_cost_cells(struct table *table, struct cost cost, struct cost total)
{
    table_add_cells(table, {.real = cost_share(cost, total)}, {.count = cost.samples},
                    {.count = cost.period});
}

void add_function_columns(struct table *table)
{
    table_add_columns(table, {NULL, "Function", CELL_SYMBOL}, {"symbol", NULL, CELL_SYMBOL},
                      {"raw_symbol", NULL, CELL_TEXT});
}

void add_function_cells(struct table *table, struct profile *profile, uint32_t function)
{
    table_add_cells(table, {.text = profile_function_label(profile, function)},
                    {.text = profile_function_name(profile, function)},
                    {.text = profile->functions.items[function].symbol.raw_name});
}

void add_object_column(struct table *table)
{
    table_add_columns(table, {"dso", "Object", CELL_PATH});
}

void add_object_cell(struct table *table, const struct profile *profile, uint32_t image)
{
    table_add_cells(table, {.text = profile_image_path(profile, image)});
}
