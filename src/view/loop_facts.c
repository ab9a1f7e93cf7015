#include "view/loop_facts.h"

#include "base/text.h"
#include "query/positions.h"

#include <math.h>

void add_loop_place(struct buffer *text, const struct loop *loop)
{
    struct source_position position = loop->place.position;
    if (!position.line)
        return;
    buffer_add_format(text, "%s:%u", path_base_name(position.file), position.line);
    if (!position.is_system)
        return;
    struct source_position own = users_position(loop->place);
    if (own.file && !own.is_system)
        buffer_add_format(text, " (%s:%u)", path_base_name(own.file), own.line);
}

static void add_count(struct buffer *text, uint32_t count, const char *noun)
{
    if (count)
        buffer_add_format(text, ", %u %s%s", count, noun, plural_ending(count));
}

void add_loop_traits(struct buffer *text, const struct loop *loop)
{
    const struct loop_body *body = &loop->own;
    if (body->vector_bits == VECTOR_BITS_SCALABLE)
        buffer_add_string(text, "scalable vector");
    else if (body->vector_bits)
        buffer_add_format(text, "%u-bit vector", body->vector_bits);
    else // "scalar" would mislead around a vector loop
        buffer_add_string(text, loop->total.vector_bits ? "scalar around vector" : "scalar");
    buffer_add_string(text, body->floats ? " float" : "");
    add_count(text, body->divisions, "division");
    add_count(text, body->atomics, "atomic");
    add_count(text, body->calls, "call");
    buffer_add_string(text, loop->is_irreducible ? ", irreducible" : "");
}

const struct cost_ratio cost_ratios[] = {
    {"ipc", "IPC", "instructions", "cycles", false},
    {"cache_miss_percent", "Cache misses", "cache-misses", "cache-references", true},
    {"l1_miss_percent", "L1 misses", "L1-dcache-load-misses", "L1-dcache-loads", true},
    {"llc_miss_percent", "LLC misses", "LLC-load-misses", "LLC-loads", true},
    {"branch_miss_percent", "Branch misses", "branch-misses", "branches", true},
    {"cache_misses_per_100_instructions", "Cache misses/insn", "cache-misses", "instructions",
     true},
    {"branch_misses_per_100_instructions", "Branch misses/insn", "branch-misses", "instructions",
     true},
};

const size_t cost_ratio_count = ARRAY_LENGTH(cost_ratios);

static uint32_t series_named(const struct selection *selection, const char *bare_name)
{
    vector_each(series, &selection->series) {
        if (series->total.samples && text_equals(series->event->bare_name, bare_name))
            return vector_index(&selection->series, series);
    }
    return NO_ID;
}

static bool has_events(const struct cost_ratio *ratio, const struct selection *selection)
{
    return series_named(selection, ratio->counted) != NO_ID &&
           series_named(selection, ratio->per) != NO_ID;
}

bool cost_ratio_applies(const struct cost_ratio *ratio, const struct selection *selection)
{
    // One ratio for each counted event is enough.
    for (const struct cost_ratio *earlier = cost_ratios; earlier < ratio; earlier++) {
        if (text_equals(earlier->counted, ratio->counted) && has_events(earlier, selection))
            return false;
    }
    return has_events(ratio, selection);
}

double cost_ratio_of(const struct cost_ratio *ratio, const struct selection *selection,
                     const struct cost *costs)
{
    uint32_t counted = series_named(selection, ratio->counted);
    uint32_t per = series_named(selection, ratio->per);
    if (counted == NO_ID || per == NO_ID || !costs[per].period)
        return NAN;
    return (double)costs[counted].period / (double)costs[per].period;
}

void add_access_cells(struct page *page, struct table *table, const struct access_summary *summary)
{
    SCOPED_BUFFER struct buffer levels = {0};
    add_access_levels(&levels, summary);
    table_add_cells(
        table, {.real = access_mean_latency(summary)},
        {.text = levels.count ? arena_string(&page->arena, buffer_string(&levels)) : NULL});
}
