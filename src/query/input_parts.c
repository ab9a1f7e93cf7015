#include "query/input_parts.h"

void input_parts_init(struct input_parts *parts, const struct selection *whole, size_t input_count)
{
    const struct profile *profile = whole->profile;
    *parts = (struct input_parts){input_count, whole};
    if (input_count == 1)
        return;
    parts->firsts = allocate(input_count + 1, sizeof *parts->firsts);
    parts->tallies = reallocate(NULL, profile->tallies.count, sizeof *parts->tallies);
    vector_each(tally, &profile->tallies)
        parts->firsts[profile->contexts.items[tally->context].input]++;
    for (size_t input = 1; input <= input_count; input++)
        parts->firsts[input] += parts->firsts[input - 1];
    vector_each(tally, &profile->tallies)
        parts->tallies[--parts->firsts[profile->contexts.items[tally->context].input]] = *tally;
}

void input_parts_deinit(struct input_parts *parts)
{
    free(parts->tallies);
    free(parts->firsts);
}

const struct selection *input_part(struct input_parts *parts, size_t input)
{
    if (parts->count == 1)
        return parts->whole;
    parts->profile = *parts->whole->profile;
    parts->profile.tallies.items = parts->tallies + parts->firsts[input];
    parts->profile.tallies.count = parts->firsts[input + 1] - parts->firsts[input];
    parts->selection = *parts->whole;
    parts->selection.profile = &parts->profile;
    return &parts->selection;
}
