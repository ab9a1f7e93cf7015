#include "profile/profile.h"

#include "base/text.h"
#include "code/image/function_names.h"
#include "format/jit/quirks.h"
#include "profile/labels.h"

#include <inttypes.h>

void profile_deinit(struct profile *profile)
{
    vector_deinit(&profile->locations);
    vector_deinit(&profile->functions);
    vector_deinit(&profile->contexts);
    vector_deinit(&profile->stacks);
    vector_deinit(&profile->tallies);
    vector_deinit(&profile->accesses);
    vector_deinit(&profile->activity.counts);
    vector_deinit(&profile->branches.edges);
    vector_deinit(&profile->branches.runs);
    free(profile->largest_periods);
    notes_deinit(&profile->notes);
    string_pool_deinit(&profile->strings);
    *profile = (struct profile){0};
}

const char *function_name(const struct profile *profile, struct function *function,
                          struct arena *arena)
{
    const char *raw_name = function->symbol.raw_name;
    if (!function->name && raw_name) {
        enum {
            USUAL_LENGTH = 1000 // growing takes a lock that all threads share
        };
        SCOPED_BUFFER struct buffer name = {0};
        vector_reserve(&name, USUAL_LENGTH);
        function->name = image_demangle(profile_image(profile, function->image), raw_name, &name) ||
                                 add_name_without_tier(&name, raw_name)
                             ? arena_copy(arena, name.items, name.count)
                             : raw_name;
    }
    return function->name;
}

const char *profile_function_name(struct profile *profile, uint32_t function)
{
    return function_name(profile, &profile->functions.items[function], &profile->strings.arena);
}

const char *profile_function_label(struct profile *profile, uint32_t function)
{
    // Versions of generated code can begin at different addresses, and are still one function.
    function = profile_function_leader(profile, function);
    const struct function *entry = &profile->functions.items[function];
    if (entry->symbol.raw_name)
        return profile_marked_name(profile, function);
    if (image_is_marker(entry->image))
        return profile_image_path(profile, entry->image);
    if (function_is_rest(entry))
        return "[unnamed]";
    SCOPED_FREE char *label = string_format("[unnamed 0x%" PRIx64 "]", entry->symbol.start);
    return string_pool_add_string(&profile->strings, label);
}

bool profile_is_same_file(const struct profile *profile, uint32_t a, uint32_t b)
{
    if (a == b)
        return true;
    const char *file = image_code_path(profile_image(profile, a));
    return file && image_set_origin(profile->images, a)->kind == IMAGE_FILE &&
           profile_image_path(profile, a) == profile_image_path(profile, b) &&
           text_compare(file, image_code_path(profile_image(profile, b))) == 0;
}

uint32_t profile_function_of(struct profile *profile, uint32_t image, struct symbol symbol)
{
    vector_each(function, &profile->functions) {
        if (function->symbol.start == symbol.start && function->symbol.size == symbol.size &&
            profile_is_same_file(profile, function->image, image))
            return vector_index(&profile->functions, function);
    }
    vector_push(&profile->functions, (struct function){symbol, image});
    return profile->functions.count - 1;
}

uint32_t profile_first_location(const struct profile *profile, uint32_t image, code_address address)
{
    uint32_t low = 0, high = profile->locations.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const struct location *location = &profile->locations.items[middle];
        if (location->image < image || (location->image == image && location->address < address))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
