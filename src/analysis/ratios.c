#include "analysis/ratios.h"

#include "base/text.h"

#include <assert.h>
#include <math.h>

// Where two have the same numerator, only the first whose events were recorded is used.
static const struct ratio_kind kinds[] = {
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

static_assert(ARRAY_LENGTH(kinds) <= MOST_RATIOS, "a loop report has room for every ratio");

static bool counts(const struct series *series, const char *bare_name)
{
    return series->total.samples && text_equals(series->event->bare_name, bare_name);
}

static uint64_t inputs_hash_of(const struct selection *selection, uint32_t series)
{
    uint64_t sum = 0;
    const struct event_list *events = selection->profile->events;
    vector_each(event, events) {
        if (selection->series_of_event[vector_index(events, event)] == series)
            sum += event->inputs_hash;
    }
    return sum;
}

// Instructions of one input over the cycles of two would halve the IPC.
static bool are_alike(const struct selection *selection, struct ratio ratio)
{
    return inputs_hash_of(selection, ratio.counted) == inputs_hash_of(selection, ratio.per);
}

// The event that ranks the rows is preferred, and then the one with more samples.
static bool is_better_base(const struct selection *selection, uint32_t a, uint32_t b)
{
    const struct series *series = selection->series.items;
    if (a == 0 || b == 0)
        return b != 0;
    int order = COMPARE(series[b].total.samples, series[a].total.samples);
    return (order ? order : strcmp(series[a].name, series[b].name)) < 0;
}

// Its `kind` is NULL if no two series will do.
static struct ratio find_ratio(const struct selection *selection, const struct ratio_kind *kind,
                               bool must_be_alike)
{
    const struct series *series = selection->series.items;
    struct ratio best = {0};
    for (uint32_t per = 0; per < selection->series.count; per++) {
        if (!counts(&series[per], kind->per))
            continue;
        for (uint32_t counted = 0; counted < selection->series.count; counted++) {
            struct ratio ratio = {.kind = kind, .counted = counted, .per = per};
            if (counts(&series[counted], kind->counted) &&
                (!best.kind || is_better_base(selection, per, best.per)) &&
                (!must_be_alike || are_alike(selection, ratio)))
                best = ratio;
        }
    }
    return best;
}

static bool has_ratio_of(const ratio_list *ratios, const char *counted)
{
    vector_each(ratio, ratios) {
        if (text_equals(ratio->kind->counted, counted))
            return true;
    }
    return false;
}

void selection_ratios(const struct selection *selection, ratio_list *ratios)
{
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        struct ratio ratio = find_ratio(selection, &kinds[i], true);
        if (ratio.kind && !has_ratio_of(ratios, kinds[i].counted))
            vector_push(ratios, ratio);
    }
}

void note_withheld_ratios(const struct selection *selection, const ratio_list *ratios,
                          struct notes *notes)
{
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        const struct ratio_kind *kind = &kinds[i];
        if (!has_ratio_of(ratios, kind->counted) && find_ratio(selection, kind, false).kind)
            notes_add(notes, NOTE_MISSING_FIELD, selection_total(selection).samples,
                      "%s is left out, as %s and %s were not recorded in the same inputs; give "
                      "only those that have both",
                      kind->title, kind->counted, kind->per);
    }
}

double ratio_value(const struct ratio *ratio, const struct cost *costs)
{
    uint64_t per = costs[ratio->per].period;
    return per ? (double)costs[ratio->counted].period / (double)per : NAN;
}
