#include "query/activity.h"

double *selection_activity(const struct selection *selection, size_t count)
{
    uint64_t slices[TIME_SLICES] = {0};
    vector_each(entry, &selection->profile->activity.counts) {
        if (selection->series_of_event[entry->key.event] == 0 &&
            selection->takes_image[entry->key.image])
            slices[entry->key.slice] += entry->samples;
    }

    // A slice that straddles two parts is shared, or steady work would look like waves.
    double *parts = allocate(count, sizeof *parts), busiest = 0;
    for (size_t part = 0; part < count; part++) {
        size_t start = part * TIME_SLICES, end = start + TIME_SLICES;
        for (size_t slice = start / count; slice * count < end; slice++) {
            size_t overlap = MINIMUM(end, (slice + 1) * count) - MAXIMUM(start, slice * count);
            parts[part] += (double)slices[slice] * (double)overlap;
        }
        busiest = MAXIMUM(busiest, parts[part]);
    }
    for (size_t part = 0; busiest > 0 && part < count; part++)
        parts[part] /= busiest;
    return parts;
}

static uint64_t start_of(struct time_span span, size_t part, size_t count)
{
    uint64_t length = span.last - span.first;
    return span.first + length / count * part + length % count * part / count;
}

struct time_span activity_parts(const struct activity *activity, size_t first, size_t last,
                                size_t count)
{
    return (struct time_span){start_of(activity->span, first, count),
                              start_of(activity->span, last + 1, count)};
}

uint32_t selection_busiest_context(const struct selection *selection, uint32_t function)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE struct cost *costs = allocate(profile->contexts.count, sizeof *costs);
    vector_each(tally, &profile->tallies) {
        if (selection_series_of(selection, tally) == 0 &&
            (function == NO_ID || profile->locations.items[tally->location].function == function))
            cost_add(&costs[tally->context], tally->cost);
    }
    uint32_t busiest = NO_ID;
    for (uint32_t id = 0; id < profile->contexts.count; id++) {
        if (costs[id].samples && (busiest == NO_ID || cost_compare(costs[id], costs[busiest]) < 0))
            busiest = id;
    }
    return busiest;
}
