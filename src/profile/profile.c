#include "profile/profile.h"

#include "base/text.h"

void profile_deinit(struct profile *profile)
{
    vector_deinit(&profile->locations);
    vector_deinit(&profile->functions);
    vector_deinit(&profile->contexts);
    vector_deinit(&profile->stacks);
    vector_deinit(&profile->tallies);
    vector_deinit(&profile->accesses);
    vector_deinit(&profile->register_samples);
    vector_deinit(&profile->activity.counts);
    vector_deinit(&profile->branches.edges);
    vector_deinit(&profile->branches.runs);
    free(profile->largest_periods);
    notes_deinit(&profile->notes);
    name_cache_destroy(profile->names);
    if (profile->strings)
        string_pool_deinit(profile->strings);
    free(profile->strings);
    *profile = (struct profile){0};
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

uint32_t profile_find_function(const struct profile *profile, uint32_t image, struct symbol symbol)
{
    vector_each(function, &profile->functions) {
        if (function->symbol.start == symbol.start && function->symbol.size == symbol.size &&
            profile_is_same_file(profile, function->image, image))
            return vector_index(&profile->functions, function);
    }
    return NO_ID;
}

void profile_add_function(struct profile *profile, uint32_t image, struct symbol symbol)
{
    if (profile_find_function(profile, image, symbol) != NO_ID)
        return;
    vector_push(&profile->functions, (struct function){symbol, image});
    name_cache_append(profile->names, profile->functions.items);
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
