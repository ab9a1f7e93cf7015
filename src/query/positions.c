#include "query/positions.h"

#include "code/demangle.h"
#include "code/source_file.h"

struct debug_place *selection_places(const struct selection *selection, enum debug_detail detail)
{
    const struct profile *profile = selection->profile;
    size_t count = profile->locations.count;
    struct debug_place *places = allocate(count, sizeof *places);
    SCOPED_FREE code_address *addresses = reallocate(NULL, count, sizeof *addresses);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t image = profile->locations.items[first].image;
        for (; end < count && profile->locations.items[end].image == image; end++)
            addresses[end] = profile->locations.items[end].address;
        if (selection->takes_image[image] || profile->is_by_stack)
            debug_info_places(profile_image(profile, image), addresses + first, end - first, detail,
                              profile->jobs, places + first);
    }
    return places;
}

const char *readable_name(const char *raw_name, struct string_pool *strings)
{
    SCOPED_BUFFER struct buffer name = {0};
    if (!raw_name)
        return NULL;
    return string_pool_add_string(strings,
                                  demangle(raw_name, &name) ? buffer_string(&name) : raw_name);
}

const char *scope_name(const struct debug_scope *scope, struct string_pool *strings)
{
    const char *raw_name = debug_scope_raw_name(scope);
    return readable_name(raw_name ? raw_name : "[unnamed]", strings);
}

struct source_position users_position(struct debug_place place)
{
    while (place.scope && place.scope->caller &&
           (!place.position.file || source_is_system(place.position.file)))
        place = (struct debug_place){place.scope->call, place.scope->caller};
    return place.position;
}
