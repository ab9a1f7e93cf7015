#include "query/positions.h"

#include "code/image/function_names.h"
#include "code/names/demangle.h"

enum {
    LOCATIONS_PER_TASK = 256
};

static void run_on_images(const struct profile *profile, const bool *is_asked,
                          enum debug_detail detail, size_t task_count, worker_task *task,
                          void *context)
{
    SCOPED_VECTOR VECTOR(struct image *) images = {0};
    for (uint32_t image = 0; image < profile->images->images.count; image++) {
        if (is_asked[image])
            vector_push(&images, profile_image(profile, image));
    }
    debug_info_run(&(struct debug_request){.images = images.items,
                                           .image_count = images.count,
                                           .detail = detail,
                                           .jobs = profile->jobs},
                   task_count, task, context);
}

struct placing {
    const struct profile *profile;
    const bool *is_asked; // for each image
    enum debug_detail detail;
    struct debug_location *places;
};

static void place_locations(void *context, size_t task, unsigned worker)
{
    (void)worker;
    const struct placing *placing = context;
    const struct profile *profile = placing->profile;
    size_t end = MINIMUM((task + 1) * LOCATIONS_PER_TASK, profile->locations.count);
    for (size_t id = task * LOCATIONS_PER_TASK; id < end; id++) {
        const struct location *location = &profile->locations.items[id];
        if (!placing->is_asked[location->image])
            continue;
        struct image *image = profile_image(profile, location->image);
        struct debug_location *place = &placing->places[id];
        if (placing->detail == DEBUG_LINES)
            place->position = debug_info_line(image, location->address);
        else
            *place = debug_info_location(image, location->address);
        for (const struct debug_scope *scope = place->scope;
             scope && placing->detail == DEBUG_NAMES; scope = scope->caller)
            debug_scope_names(scope); // here, side by side, and not later one by one
    }
}

struct debug_location *selection_places(const struct selection *selection, enum debug_detail detail)
{
    const struct profile *profile = selection->profile;
    size_t count = profile->locations.count;
    SCOPED_FREE bool *is_asked = allocate(profile->images->images.count, sizeof *is_asked);
    vector_each(location, &profile->locations)
        is_asked[location->image] = selection->takes_image[location->image] || profile->is_by_stack;
    struct placing placing = {.profile = profile,
                              .is_asked = is_asked,
                              .detail = detail,
                              .places = allocate(count, sizeof *placing.places)};
    run_on_images(profile, is_asked, detail, (count + LOCATIONS_PER_TASK - 1) / LOCATIONS_PER_TASK,
                  place_locations, &placing);
    return placing.places;
}

void run_with_debug_info(const struct profile *profile, const id_list *functions,
                         enum debug_detail detail, worker_task *task, void *context)
{
    SCOPED_FREE bool *is_asked = allocate(profile->images->images.count, sizeof *is_asked);
    vector_each(function, functions)
        is_asked[profile->functions.items[*function].image] = true;
    run_on_images(profile, is_asked, detail, functions->count, task, context);
}

const char *readable_name_in(struct image *image, const char *raw_name, struct string_pool *strings)
{
    SCOPED_BUFFER struct buffer name = {0};
    if (!raw_name)
        return NULL;
    bool is_mangled = image ? image_demangle(image, raw_name, &name) : demangle(raw_name, &name);
    return string_pool_add_string(strings, is_mangled ? buffer_string(&name) : raw_name);
}

const char *readable_name(const char *raw_name, struct string_pool *strings)
{
    return readable_name_in(NULL, raw_name, strings);
}

const char *scope_name(const struct debug_scope *scope, struct string_pool *strings)
{
    const char *raw_name = debug_scope_raw_name(scope);
    return readable_name(raw_name ? raw_name : "[unnamed]", strings);
}

struct source_position users_position_within(struct debug_location place, uint32_t depth)
{
    while (inlining_depth(place) > depth && (!place.position.file || place.position.is_system))
        place = caller_location(place);
    return place.position;
}
