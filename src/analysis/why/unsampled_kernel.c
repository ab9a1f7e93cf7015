#include "analysis/why/unsampled_kernel.h"

#include "base/text.h"

enum {
    FEWEST_GAPS = 8,
    FARTHEST_PREVIOUS = 256 // samples of other events may lie between
};

static bool leaves_out_kernel(const struct event *event)
{
    return strchr(event->modifiers, 'u') && !strchr(event->modifiers, 'k');
}

// The same thread's sample of the same event before it, or NULL.
static const struct register_sample *previous_sample(const struct profile *profile,
                                                     const struct register_sample *sample)
{
    size_t reach = MINIMUM(vector_index(&profile->register_samples, sample), FARTHEST_PREVIOUS);
    for (size_t back = 1; back <= reach && (sample - back)->tid == sample->tid; back++) {
        if ((sample - back)->event == sample->event)
            return sample - back;
    }
    return NULL;
}

// A tick that falls in the kernel gives no sample, so the next comes two or more periods later.
// Being preempted also leaves gaps, but few.
bool is_mostly_unsampled(const struct evidence *evidence)
{
    const struct selection *selection = evidence->analysis->analyser->selection;
    const struct event *event = selection->series.items[0].event;
    if (!event_is_clock(event) || !leaves_out_kernel(event))
        return false;
    size_t gaps = 0, long_gaps = 0;
    vector_each(moment, &evidence->moments) {
        const struct register_sample *sample = moment->sample;
        const struct register_sample *previous = previous_sample(selection->profile, sample);
        gaps += previous != NULL;
        long_gaps += previous && sample->time - previous->time > sample->period * 3 / 2;
    }
    return gaps >= FEWEST_GAPS && 2 * long_gaps > gaps;
}

// The program's own instruction that led to a tally, or NO_ID if it is not in the spot.
static struct outside_key origin_of(const struct evidence *evidence, const struct tally *tally)
{
    const struct function_roles *roles = &evidence->attribution->roles;
    const struct profile *profile = roles->profile;
    const struct function_analysis *analysis = evidence->analysis;
    struct outside_key key = {.instruction = NO_ID, .entered = NO_ID, .through = NO_ID};
    uint32_t location = tally->location;
    for (uint32_t callers = tally->callers;
         callers != NO_CALLERS && role_at(roles, location).is_outside;
         callers = profile->stacks.items[callers].parent) {
        key.entered = profile->locations.items[location].function;
        location = profile->stacks.items[callers].location;
    }
    if (profile->locations.items[location].image != analysis->image_id)
        return key;
    uint32_t at = flow_instruction_at(&analysis->graph, profile->locations.items[location].address);
    if (at != NO_ID && spot_loop_of(evidence->function,
                                    loop_of_instruction(&analysis->loops, &analysis->graph, at)) ==
                           evidence->loop_id)
        key.instruction = at;
    return key;
}

static uint32_t series_of_faults(const struct selection *selection)
{
    vector_each(series, &selection->series) {
        if (text_equals(series->event->bare_name, "page-faults"))
            return vector_index(&selection->series, series);
    }
    return NO_ID;
}

void list_unsampled_faults(const struct evidence *evidence, fault_sites *sites)
{
    const struct selection *selection = evidence->analysis->analyser->selection;
    uint32_t series = series_of_faults(selection);
    if (series == NO_ID || !leaves_out_kernel(selection->series.items[0].event))
        return;
    vector_each(tally, &selection->profile->tallies) {
        if (selection_series_of(selection, tally) != series)
            continue;
        struct outside_key key = origin_of(evidence, tally);
        if (key.instruction != NO_ID)
            cost_add(&map_entry(sites, key)->cost, tally->cost);
    }
}
