#include "analysis/accesses.h"

#include "base/sort.h"

#include <math.h>

struct access_summary *selection_accesses(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    if (!profile->accesses.count)
        return NULL;
    struct access_summary *summaries = allocate(profile->locations.count, sizeof *summaries);
    vector_each(tally, &profile->accesses) {
        if (selection->asked_count &&
            selection->series_of_event[tally->event] >= selection->asked_count)
            continue;
        struct access_summary one = {.samples = tally->samples,
                                     .timed_samples = tally->timed_samples,
                                     .latency = tally->latency};
        one.of_level[tally->level] = tally->samples;
        access_summary_add(&summaries[tally->location], &one);
    }
    return summaries;
}

void access_summary_add(struct access_summary *sum, const struct access_summary *more)
{
    sum->samples += more->samples;
    sum->timed_samples += more->timed_samples;
    sum->latency = saturating_add(sum->latency, more->latency);
    for (size_t level = 0; level < LEVEL_COUNT; level++)
        sum->of_level[level] += more->of_level[level];
}

double access_mean_latency(const struct access_summary *summary)
{
    return summary->timed_samples ? (double)summary->latency / (double)summary->timed_samples : NAN;
}

void add_access_levels(struct buffer *text, const struct access_summary *summary)
{
    struct sort_item order[LEVEL_COUNT];
    for (uint32_t level = 0; level < LEVEL_COUNT; level++)
        order[level] = (struct sort_item){~summary->of_level[level], level};
    sort_by_key(order, LEVEL_COUNT);
    for (size_t i = 0; i < LEVEL_COUNT && summary->of_level[order[i].index]; i++)
        buffer_add_format(text, "%s%s %.0f%%", i ? ", " : "", memory_level_name(order[i].index),
                          100 * (double)summary->of_level[order[i].index] /
                              (double)summary->samples);
}
