#include "profile/naming.h"

#include "base/sort.h"
#include "base/text.h"
#include "base/workers.h"

// One image's share of the work. Its ids count from zero until it joins the profile.
struct image_part {
    uint32_t image;
    struct sort_item *places; // addresses, each with the index of its place
    size_t place_count;
    VECTOR(struct location) locations;
    MAP(struct { struct symbol key; }) functions;
};

struct naming {
    struct profile *profile;
    uint32_t *locations;
    VECTOR(uint32_t) used_images;
    VECTOR(struct image_part) parts;
};

static void load_image(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct naming *naming = context;
    image_load(profile_image(naming->profile, naming->used_images.items[task]));
}

// Gives each used image the first one that turned out to be the same file under the same name.
// Without build-ids a recording can describe one file in several ways, as overlayfs makes it do.
static uint32_t *load_images(struct naming *naming, const struct place *places, size_t count)
{
    const struct profile *profile = naming->profile;
    size_t image_count = profile->images->images.count;
    uint32_t *same_as = allocate(image_count, sizeof *same_as);
    for (size_t i = 0; i < count; i++)
        same_as[places[i].image] = NO_ID;
    for (uint32_t image = 0; image < image_count; image++) {
        if (same_as[image] == NO_ID)
            vector_push(&naming->used_images, image);
    }
    workers_run(profile->jobs, naming->used_images.count, load_image, naming);

    SCOPED_MAP MAP(struct {
        const char *key;
        uint32_t image;
    }) first_with_path = {0};
    vector_each(image, &naming->used_images) {
        const char *file = image_code_path(profile_image(profile, *image));
        same_as[*image] = *image;
        if (!file || image_set_origin(profile->images, *image)->kind != IMAGE_FILE)
            continue;
        __typeof__(first_with_path.items) first =
            map_entry(&first_with_path, profile_image_path(profile, *image));
        if (first->image &&
            text_equals(file, image_code_path(profile_image(profile, first->image))))
            same_as[*image] = first->image;
        else
            first->image = *image;
    }
    return same_as;
}

// Addresses ascend, and most are in the function of the one before.
struct function_run {
    uint32_t function;
    code_address end;
};

static uint32_t function_at(struct image_part *part, struct image *image, code_address address,
                            struct function_run *run)
{
    if (address < run->end)
        return run->function;
    struct symbol symbol;
    bool is_found = image_find_function(image, address, &symbol);
    uint32_t function = map_intern(&part->functions, is_found ? symbol : (struct symbol){0});
    // Finding a run's end costs as much as a lookup, which is lost on a function that is hit once.
    if (is_found && function == run->function)
        run->end = image_function_run_end(image, &symbol, address);
    return run->function = function;
}

static void name_part(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct naming *naming = context;
    struct image_part *part = &naming->parts.items[task];
    struct image *image = profile_image(naming->profile, part->image);
    for (size_t i = 0; i < part->place_count; i++)
        part->places[i].key = image_address(image, part->places[i].key);
    sort_by_key(part->places, part->place_count);

    vector_reserve(&part->locations, part->place_count);
    struct function_run run = {0};
    for (size_t i = 0; i < part->place_count; i++) {
        code_address address = part->places[i].key;
        if (i == 0 || address != part->places[i - 1].key)
            vector_push(
                &part->locations,
                (struct location){address, part->image, function_at(part, image, address, &run)});
        naming->locations[part->places[i].index] = part->locations.count - 1;
    }
}

static void join_part(struct naming *naming, struct image_part *part)
{
    struct profile *profile = naming->profile;
    for (size_t i = 0; i < part->place_count; i++)
        naming->locations[part->places[i].index] += profile->locations.count;
    vector_reserve(&profile->locations, profile->locations.count + part->locations.count);
    vector_each(location, &part->locations) {
        location->function += profile->functions.count;
        vector_push(&profile->locations, *location);
    }
    vector_each(function, &part->functions)
        vector_push(&profile->functions, (struct function){function->key, part->image});
    vector_deinit(&part->locations);
    map_deinit(&part->functions);
}

void profile_name_places(struct profile *profile, const struct place *places, size_t count,
                         uint32_t *locations)
{
    struct naming naming = {profile, locations};
    SCOPED_FREE uint32_t *same_as = load_images(&naming, places, count);

    SCOPED_FREE struct sort_item *items = reallocate(NULL, count, sizeof *items);
    for (uint32_t i = 0; i < count; i++)
        items[i] = (struct sort_item){same_as[places[i].image], i};
    sort_by_key(items, count);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || vector_last(&naming.parts)->image != items[i].key)
            vector_push(&naming.parts, (struct image_part){items[i].key, &items[i]});
        vector_last(&naming.parts)->place_count++;
        items[i].key = places[items[i].index].offset;
    }

    workers_run(profile->jobs, naming.parts.count, name_part, &naming);
    vector_each(part, &naming.parts)
        join_part(&naming, part);
    vector_deinit(&naming.parts);
    vector_deinit(&naming.used_images);
}

static bool has_locations(const struct profile *profile, uint32_t image)
{
    uint32_t first = profile_first_location(profile, image, 0);
    return first < profile->locations.count && profile->locations.items[first].image == image;
}

// An image without locations gave them to the nearest before it that has the same path.
uint32_t profile_locate(const struct profile *profile, struct place place)
{
    uint32_t image = place.image;
    while (image > 0 &&
           !(profile_image_path(profile, image) == profile_image_path(profile, place.image) &&
             has_locations(profile, image)))
        image--;
    return profile_first_location(profile, image,
                                  image_address(profile_image(profile, image), place.offset));
}
