#include "query/folded_functions.h"

#include "base/text.h"
#include "code/image/function_names.h"
#include "code/names/short_name.h"

enum {
    MOST_NAMED = 3,
    NAME_WIDTH = 60
};

static void note_folding(const struct profile *profile, uint32_t function, string_list *folded,
                         uint64_t samples, struct notes *notes)
{
    const char *names[1 + MOST_NAMED] = {profile_function_name(profile, function)};
    size_t named = MINIMUM(folded->count, MOST_NAMED);
    vector_sort(folded, compare_strings);
    memcpy(names + 1, folded->items, named * sizeof *names);
    shorten_names(names, 1 + named, (struct fitting){.width = NAME_WIDTH, .is_ascii = true},
                  &profile->strings->arena);
    SCOPED_BUFFER struct buffer others = {0};
    for (size_t i = 1; i <= named; i++)
        buffer_add_format(&others, "%s%s", i > 1 ? ", " : "", names[i]);
    if (folded->count > named)
        buffer_add_format(&others, " and %zu more", folded->count - named);
    notes_add(notes, NOTE_FOLDED_FUNCTIONS, samples,
              "%s shares its code with %s, so its samples may belong to any of them", names[0],
              buffer_string(&others));
}

void selection_add_folding_notes(const struct selection *selection, struct notes *notes)
{
    static const double least_share = 0.01;
    const struct profile *profile = selection->profile;
    SCOPED_FREE struct cost *costs = selection_function_costs(selection);
    SCOPED_VECTOR string_list folded = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        if (cost_share(costs[id], selection_total(selection)) < least_share)
            continue;
        const struct function *function = &profile->functions.items[id];
        folded.count = 0;
        image_list_folded(profile_image(profile, function->image), &function->symbol,
                          profile->strings, &folded);
        if (folded.count)
            note_folding(profile, id, &folded, costs[id].samples, notes);
    }
}
