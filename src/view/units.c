#include "view/units.h"

#include "base/clock.h"
#include "base/text.h"

struct error *check_unit(const struct selection *selection, enum cost_unit unit)
{
    const struct series *series = selection->series.items;
    if (unit != UNIT_MILLISECONDS || event_is_clock(series->event))
        return NULL;
    return error_create(
        "--unit ms needs a clock, and %s is none; use --unit period, or record with "
        "-e cpu-clock",
        series->name);
}

// The fields of any series but the first begin with its name and a dot.
static const struct series *series_of_field(const struct selection *selection, const char *field)
{
    const char *dot = strrchr(field, '.');
    vector_each(series, &selection->series) {
        if (dot && text_starts_with(field, series->name) && field + strlen(series->name) == dot)
            return series;
    }
    return selection->series.items;
}

// A cost's share is in "total_percent", say, and then its amounts are in "total_samples" and
// "total_period". NULL for any other column.
static struct column *find_amount(const struct table *table, const struct column *share,
                                  enum cost_unit unit)
{
    if (share->type != CELL_SHARE || !share->title || !share->field ||
        !text_ends_with(share->field, "percent"))
        return NULL;
    SCOPED_FREE char *field =
        string_format("%.*s%s", (int)(strlen(share->field) - strlen("percent")), share->field,
                      unit == UNIT_SAMPLES ? "samples" : "period");
    return table_find_column(table, field);
}

static void swap_columns(struct table *table, struct column *a, struct column *b)
{
    for (size_t row = 0; row < table->rows.count; row++) {
        union cell *cells = table_row(table, row), of_a = table_cell(table, row, a);
        cells[vector_index(&table->columns, a)] = table_cell(table, row, b);
        cells[vector_index(&table->columns, b)] = of_a;
    }
    struct column first = *a;
    *a = *b;
    *b = first;
}

static void turn_into_milliseconds(struct table *table, struct column *column)
{
    column->type = CELL_REAL;
    for (size_t row = 0; row < table->rows.count; row++) {
        union cell *cell = &table_row(table, row)[vector_index(&table->columns, column)];
        cell->real = (double)cell->count / MILLISECOND;
    }
}

// Each amount takes the place and the title of its share, which stays for ranking.
static void use_unit(struct page *page, struct table *table, const struct selection *selection,
                     enum cost_unit unit)
{
    static const char *const titles[] = {
        [UNIT_SAMPLES] = "Samples", [UNIT_PERIOD] = "Period", [UNIT_MILLISECONDS] = "ms"};
    bool is_time = unit == UNIT_MILLISECONDS;
    vector_each(share, &table->columns) {
        struct column *amount = find_amount(table, share, unit);
        if (!amount ||
            (is_time && !event_is_clock(series_of_field(selection, share->field)->event)))
            continue;
        if (is_time)
            turn_into_milliseconds(table, amount);
        amount->title = text_equals(share->title, "Share") ? titles[unit]
                        : is_time ? arena_format(&page->arena, "%s ms", share->title)
                                  : share->title;
        amount->need = share->need;
        share->title = NULL;
        swap_columns(table, share, amount);
    }
}

void page_use_unit(struct page *page, const struct selection *selection, enum cost_unit unit)
{
    for (size_t i = 0; unit != UNIT_PERCENT && i < page->tables.count; i++)
        use_unit(page, page->tables.items[i], selection, unit);
}
