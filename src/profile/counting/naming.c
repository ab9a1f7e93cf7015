#include "profile/counting/naming.h"

#include "base/sort.h"
#include "base/text.h"
#include "base/workers.h"

enum {
    LOCATIONS_PER_SLICE = 1024
};

struct image_part {
    uint32_t image;
    struct sort_item *places; // addresses, each with the index of its place
    size_t place_count;
};

struct found_function {
    struct symbol symbol;
    uint64_t image;
};

typedef VECTOR(struct found_function) found_list;

struct naming {
    struct profile *profile;
    uint32_t *locations;
    VECTOR(uint32_t) used_images;
    VECTOR(struct image_part) parts;
    found_list *found; // what each slice of the locations lies in
};

static void load_image(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct naming *naming = context;
    image_load(profile_image(naming->profile, naming->used_images.items[task]));
}

// Gives each used image the first one that turned out to be the same file under the same name.
// Without build-ids a recording can describe one file in several ways, as overlayfs makes it do.
static uint32_t *load_images(struct naming *naming, const uint32_t *place_counts)
{
    const struct profile *profile = naming->profile;
    size_t image_count = profile->images->images.count;
    uint32_t *same_as = allocate(image_count, sizeof *same_as);
    for (uint32_t image = 0; image < image_count; image++) {
        if (place_counts[image])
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
        __auto_type first = map_entry(&first_with_path, profile_image_path(profile, *image));
        if (first->image &&
            text_equals(file, image_code_path(profile_image(profile, first->image))))
            same_as[*image] = first->image;
        else
            first->image = *image;
    }
    return same_as;
}

// Gives each image its stretch of `items`, which have room for all places.
static void divide_into_parts(struct naming *naming, const struct place *places, size_t count,
                              struct sort_item *items)
{
    size_t image_count = naming->profile->images->images.count;
    SCOPED_FREE uint32_t *counts = allocate(image_count, sizeof *counts);
    for (size_t i = 0; i < count; i++)
        counts[places[i].image]++;
    SCOPED_FREE uint32_t *same_as = load_images(naming, counts);
    vector_each(image, &naming->used_images)
        counts[same_as[*image]] += same_as[*image] == *image ? 0 : counts[*image];

    SCOPED_FREE uint32_t *nexts = allocate(image_count, sizeof *nexts);
    uint32_t first = 0;
    vector_each(image, &naming->used_images) {
        if (same_as[*image] != *image)
            continue;
        vector_push(&naming->parts, (struct image_part){.image = *image,
                                                        .places = items + first,
                                                        .place_count = counts[*image]});
        nexts[*image] = first;
        first += counts[*image];
    }
    for (uint32_t i = 0; i < count; i++)
        items[nexts[same_as[places[i].image]]++] = (struct sort_item){places[i].offset, i};
}

static void sort_part(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct naming *naming = context;
    struct image_part *part = &naming->parts.items[task];
    struct image *image = profile_image(naming->profile, part->image);
    for (size_t i = 0; i < part->place_count; i++)
        part->places[i].key = image_address(image, part->places[i].key);
    sort_by_key(part->places, part->place_count);
}

static void add_locations(struct naming *naming, const struct image_part *part)
{
    struct profile *profile = naming->profile;
    for (size_t i = 0; i < part->place_count; i++) {
        if (i == 0 || part->places[i].key != part->places[i - 1].key)
            vector_push(&profile->locations, (struct location){part->places[i].key, part->image});
        naming->locations[part->places[i].index] = profile->locations.count - 1;
    }
}

// Leaves in each location the number of its function among those of the slice. Addresses ascend,
// and most are in the function of the one before.
static void find_functions(void *context, struct slice slice)
{
    struct naming *naming = context;
    struct location *locations = naming->profile->locations.items;
    found_list found = {0};
    struct found_function last = {.image = NO_ID};
    code_address run_end = 0;
    for (struct location *location = locations + slice.first; location < locations + slice.end;
         location++) {
        if (location->image != last.image || location->address >= run_end) {
            struct image *image = profile_image(naming->profile, location->image);
            struct found_function function = {.image = location->image};
            if (!image_find_function(image, location->address, &function.symbol))
                function.symbol = (struct symbol){0};
            bool is_new = memcmp(&function, &last, sizeof last) != 0;
            if (is_new)
                last = *vector_push(&found, function);
            // Finding a run's end costs as much as a lookup, which is lost on a function hit once.
            run_end = !is_new && last.symbol.size
                          ? image_function_run_end(image, &last.symbol, location->address)
                          : 0;
        }
        location->function = found.count - 1;
    }
    naming->found[slice.first / LOCATIONS_PER_SLICE] = found;
}

static void add_functions(struct naming *naming)
{
    struct profile *profile = naming->profile;
    size_t count = profile->locations.count;
    naming->found = allocate(count / LOCATIONS_PER_SLICE + 1, sizeof *naming->found);
    workers_run_slices(
        (struct slicing){.jobs = profile->jobs, .count = count, .slice_size = LOCATIONS_PER_SLICE},
        find_functions, naming);

    SCOPED_MAP MAP(struct { struct found_function key; }) functions = {0};
    for (size_t first = 0; first < count; first += LOCATIONS_PER_SLICE) {
        found_list *found = &naming->found[first / LOCATIONS_PER_SLICE];
        uint32_t ids[LOCATIONS_PER_SLICE];
        map_intern_all(&functions, found->items, found->count, ids);
        for (size_t id = first; id < MINIMUM(first + LOCATIONS_PER_SLICE, count); id++)
            profile->locations.items[id].function = ids[profile->locations.items[id].function];
        vector_deinit(found);
    }
    free(naming->found);
    vector_reserve(&profile->functions, functions.count);
    vector_each(found, &functions)
        vector_push(&profile->functions, (struct function){found->key.symbol, found->key.image});
}

void profile_name_places(struct profile *profile, const struct place *places, size_t count,
                         uint32_t *locations)
{
    struct naming naming = {profile, locations};
    SCOPED_FREE struct sort_item *items = reallocate(NULL, count, sizeof *items);
    divide_into_parts(&naming, places, count, items);
    workers_run(profile->jobs, naming.parts.count, sort_part, &naming);
    vector_reserve(&profile->locations, count);
    vector_each(part, &naming.parts)
        add_locations(&naming, part);
    add_functions(&naming);
    vector_deinit(&naming.parts);
    vector_deinit(&naming.used_images);
}

// An image without locations gave them to the nearest before it that is the same file.
uint32_t profile_locate(const struct profile *profile, struct place place)
{
    for (uint32_t image = place.image;; image--) {
        if (image > 0 && !profile_is_same_file(profile, image, place.image))
            continue;
        code_address address = image_address(profile_image(profile, image), place.offset);
        uint32_t found = profile_first_location(profile, image, address);
        if (!image ||
            (found < profile->locations.count && profile->locations.items[found].image == image))
            return found;
    }
}
