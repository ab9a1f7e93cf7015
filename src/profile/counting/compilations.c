#include "profile/counting/compilations.h"

#include "code/image/generated.h"

// What compilations of one function have in common.
struct source_function {
    const void *code;
    const void *identity;
};

static struct source_function source_function_of(struct profile *profile, uint32_t id)
{
    const struct function *function = &profile->functions.items[id];
    const struct image_origin *origin = image_set_origin(profile->images, function->image);
    // Each Callgrind file makes its own image of an object that has no file.
    if (origin->line_count && function->symbol.raw_name &&
        !image_code_file(profile_image(profile, function->image)))
        return (struct source_function){origin->path, function->symbol.raw_name};
    const struct generated_code *code = origin->generated;
    if (!code)
        return (struct source_function){0};
    const struct compilation *compilation =
        image_compilation(profile_image(profile, function->image), function->symbol.start);
    if (!compilation || !compilation->name_length)
        return (struct source_function){code, compilation ? compilation->identity : NULL};
    const char *name = profile_function_name(profile, id);
    return (struct source_function){code, string_pool_add_string(profile->strings, name)};
}

void profile_find_leaders(struct profile *profile)
{
    struct family {
        struct source_function key;
        uint32_t leader;
    };
    SCOPED_MAP MAP(struct family) families = {0};
    SCOPED_VECTOR VECTOR(struct { uint32_t function, family; }) members = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        struct source_function source_function = source_function_of(profile, id);
        if (source_function.code) {
            struct family *family = map_entry(&families, source_function);
            family->leader = id;
            vector_push(&members,
                        (__typeof__(*members.items)){id, vector_index(&families, family)});
        }
    }
    if (families.count == members.count)
        return;

    SCOPED_FREE struct cost *costs = allocate(profile->functions.count, sizeof *costs);
    vector_each(tally, &profile->tallies)
        cost_add(&costs[profile->locations.items[tally->location].function], tally->cost);
    vector_each(member, &members) {
        uint32_t *leader = &families.items[member->family].leader;
        if (cost_compare(costs[member->function], costs[*leader]) < 0)
            *leader = member->function;
    }
    vector_each(member, &members)
        profile->functions.items[member->function].leader_after =
            families.items[member->family].leader + 1;
}
