#include "view/intervals.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "profile/counting/counter.h"

#include <inttypes.h>
#include <math.h>

enum {
    ALL_DECIMALS = 9,
    CLOCK_DECIMALS = 3, // as in most logs
    BAR_WIDTH = 16
};

// As many as it takes to write this many nanoseconds as seconds.
static int decimals_of(uint64_t duration)
{
    int decimals = ALL_DECIMALS;
    for (; decimals > 0 && duration % 10 == 0; duration /= 10)
        decimals--;
    return decimals;
}

static void add_fraction(struct buffer *text, uint64_t nanoseconds, int decimals)
{
    if (!decimals)
        return;
    buffer_add_char(text, '.');
    buffer_add_decimal_in(text, nanoseconds % SECOND, ALL_DECIMALS, '0');
    text->count -= ALL_DECIMALS - decimals;
}

static const char *keep(const struct profile *profile, struct buffer *text)
{
    return string_pool_add_string(profile->strings, buffer_string(text));
}

// As --time takes it: "+1.5,+2.0". It is the whole interval, even where less of it was counted.
static const char *range_text(const struct profile *profile, struct time_span span)
{
    const struct intervals *intervals = &profile->intervals;
    uint64_t start = interval_start(intervals, span.first) - intervals->origin;
    SCOPED_BUFFER struct buffer text = {0};
    for (int end = 0; end < 2; end++, start += intervals->length) {
        buffer_add_format(&text, "%s+%" PRIu64, end ? "," : "", start / SECOND);
        add_fraction(&text, start, decimals_of(intervals->length));
    }
    return keep(profile, &text);
}

// In the local zone: "14:05:09.250", or whole as in RFC 3339. NULL if it is not known.
static const char *date_text(const struct profile *profile, uint64_t time, bool is_whole)
{
    const struct intervals *intervals = &profile->intervals;
    uint64_t date = intervals->date_of_zero + time;
    struct tm parts;
    char piece[sizeof "-2147483648-12-31T23:59:59"];
    if (!intervals->date_of_zero || !localtime_r(&(time_t){(time_t)(date / SECOND)}, &parts) ||
        !strftime(piece, sizeof piece, is_whole ? "%FT%T" : "%T", &parts))
        return NULL;
    SCOPED_BUFFER struct buffer text = {0};
    buffer_add_string(&text, piece);
    add_fraction(&text, date,
                 is_whole ? ALL_DECIMALS : MAXIMUM(decimals_of(intervals->length), CLOCK_DECIMALS));
    long minutes = labs(parts.tm_gmtoff) / 60;
    if (is_whole)
        buffer_add_format(&text, "%c%02ld:%02ld", parts.tm_gmtoff < 0 ? '-' : '+', minutes / 60,
                          minutes % 60);
    return keep(profile, &text);
}

static void time_columns(struct table *table, const struct profile *profile, uint32_t interval)
{
    struct time_span span = interval_span(&profile->intervals, interval);
    text_column(table, "time", "Time", range_text(profile, span));
    text_column(table, NULL, "Clock", date_text(profile, span.first, false), .need = NEED_HIGH);
    count_column(table, "start", NULL, span.first - profile->intervals.origin);
    count_column(table, "end", NULL, span.last - profile->intervals.origin);
    text_column(table, "date", NULL, date_text(profile, span.first, true));
}

static uint64_t time_identity(struct key_sources *sources, uint32_t id)
{
    return sources->profile->contexts.items[id].interval;
}

static void key_columns(struct table *table, struct key_sources *sources, uint32_t id)
{
    time_columns(table, sources->profile, IF_ROW(table, time_identity(sources, id)));
}

const struct sort_key time_key = {
    .name = "time",
    .perf_name = NULL,
    .meaning = ROWS_ARE_THREADS,
    .dimensions = BY_INTERVAL,
    .identity = time_identity,
    .columns = key_columns,
};

struct interval_row {
    uint32_t number;
    struct cost *costs;          // for each series that is shown
    const struct group *hottest; // NULL if it has no samples
    double rate;                 // of the first series' period, for each nanosecond
};

struct interval_table {
    struct page *page;
    struct table *table;
    const struct selection *selection;
    struct report_groups *functions;
    double highest; // period
};

static const char *bar_text(const struct interval_table *view, struct cost cost)
{
    SCOPED_BUFFER struct buffer text = {0};
    long width = cost.period ? lround(BAR_WIDTH * (double)cost.period / view->highest) : 0;
    for (long i = 0; i < width; i++)
        buffer_add_string(&text, "█");
    return width ? keep(view->selection->profile, &text) : NULL;
}

static void row_columns(const struct interval_table *view, const struct interval_row *row)
{
    struct table *table = view->table;
    const struct selection *selection = view->selection;
    struct key_sources *sources = &view->functions->sources;
    time_columns(table, selection->profile, row->number);
    cost_columns(table, *row->costs, selection_total(selection));
    for (size_t i = 1; i < selection->asked_count; i++)
        series_columns(view->page, table, &selection->series.items[i], row->costs[i], false);
    if (event_is_clock(selection->series.items->event))
        real_column(table, "threads", "Threads", row->rate, .need = NEED_MEDIUM);
    text_column(table, NULL, "", bar_text(view, *row->costs), .need = NEED_LOW);

    const struct frames *frames =
        sources->frames ? sources->frames : &(struct frames){sources->profile};
    const struct group *hottest = row->hottest;
    uint32_t routine = hottest ? (uint32_t)symbol_key.identity(sources, hottest->location) : NO_ID;
    symbol_column(table, NULL, "Hottest function", hottest ? routine_label(frames, routine) : NULL);
    symbol_column(table, "symbol", NULL, hottest ? routine_name(frames, routine) : NULL);
}

struct table *view_intervals(struct page *page, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    const struct sort_key *keys[] = {&time_key, &symbol_key};
    SCOPED(report_groups_deinit) struct report_groups functions;
    report_groups_init(&functions, selection, &(struct report_request){{keys, ARRAY_LENGTH(keys)}},
                       &page->notes);
    size_t count = interval_at(&profile->intervals, profile->intervals.span.last) + 1;
    size_t width = MAXIMUM(selection->asked_count, 1);
    SCOPED_FREE struct cost *costs = allocate(count * width, sizeof *costs);
    SCOPED_FREE const struct group **hottest = allocate(count, sizeof *hottest);
    struct interval_table view = {.page = page,
                                  .table = page_add_table(page, "rows", NULL),
                                  .selection = selection,
                                  .functions = &functions};
    vector_each(group, &functions.groups.groups) {
        uint32_t number = profile->contexts.items[group->context].interval;
        for (size_t i = 0; i < width; i++)
            cost_add(&costs[number * width + i], group->costs[i]);
        if (!hottest[number] && group->costs->samples)
            hottest[number] = group;
        view.highest = MAXIMUM(view.highest, (double)costs[number * width].period);
    }

    row_columns(&view, &(struct interval_row){.costs = costs});
    for (uint32_t number = 0; selection_total(selection).samples && number < count; number++) {
        struct time_span span = interval_span(&profile->intervals, number);
        struct interval_row row = {
            .number = number, .costs = &costs[number * width], .hottest = hottest[number]};
        // A sliver at either end has too few samples for a rate.
        uint64_t length = span.last - span.first;
        if (!length && !row.hottest)
            continue;
        row.rate = 2 * length >= profile->intervals.length
                       ? (double)row.costs->period / (double)length
                       : NAN;
        struct row_subject subject = NO_SUBJECT;
        subject.context = row.hottest ? row.hottest->context : NO_ID;
        table_begin_row(view.table, subject);
        row_columns(&view, &row);
    }
    return view.table;
}
