#include "profile/counting/split_functions.h"

#include "code/flow/parallel_region.h"
#include "code/image/function_names.h"
#include "code/image/symbol_search.h"
#include "code/names/name_suffix.h"

// Of one image.
struct joining {
    struct profile *profile;
    uint32_t image;
    id_list functions; // the sampled ones, and then the leaders that were added
};

// The kernel's list of symbols is not searched, so there the owner must have been sampled too.
static void find_among_sampled(const struct joining *joining, struct owner_search *searches,
                               size_t count)
{
    SCOPED_MAP MAP(struct {
        uint64_t key;
        struct symbol symbol;
        uint32_t count;
    }) by_name = {0};
    vector_each(id, &joining->functions) {
        struct symbol symbol = joining->profile->functions.items[*id].symbol;
        if (!symbol.raw_name)
            continue;
        __auto_type named =
            map_entry(&by_name, hash_bytes(symbol.raw_name, strlen(symbol.raw_name)));
        named->symbol = symbol;
        named->count++;
    }
    for (struct owner_search *search = searches; search < searches + count; search++) {
        __auto_type named = map_find(&by_name, hash_bytes(search->part.raw_name, search->length));
        if (named && named->count == 1)
            search->owner = named->symbol;
    }
}

static void set_leaders(struct joining *joining, const id_list *parts,
                        const struct owner_search *searches)
{
    struct profile *profile = joining->profile;
    SCOPED_MAP MAP(struct {
        code_address key;
        uint32_t function_after;
    }) by_start = {0};
    vector_each(id, &joining->functions)
        map_entry(&by_start, profile->functions.items[*id].symbol.start)->function_after = *id + 1;
    for (size_t i = 0; i < parts->count; i++) {
        if (!searches[i].owner.size)
            continue;
        uint32_t *after = &map_entry(&by_start, searches[i].owner.start)->function_after;
        if (!*after) {
            vector_push(&joining->functions, profile->functions.count);
            vector_push(&profile->functions, (struct function){searches[i].owner, joining->image});
            *after = profile->functions.count;
        }
        profile->functions.items[parts->items[i]].leader_after = *after;
    }
}

// Gives leaders to the parts among the functions from `first` on.
static void join_from(struct joining *joining, size_t first)
{
    struct image *image = profile_image(joining->profile, joining->image);
    SCOPED_VECTOR id_list parts = {0};
    SCOPED_VECTOR VECTOR(struct owner_search) searches = {0};
    for (size_t i = first; i < joining->functions.count; i++) {
        struct symbol symbol =
            joining->profile->functions.items[joining->functions.items[i]].symbol;
        size_t length = symbol.raw_name ? part_owner_length(symbol.raw_name) : 0;
        if (length) {
            vector_push(&parts, joining->functions.items[i]);
            vector_push(&searches, (struct owner_search){symbol, length});
        }
    }
    if (!parts.count)
        return;
    if (image_origin(image)->kind == IMAGE_FILE)
        image_find_owners(image, searches.items, searches.count);
    else
        find_among_sampled(joining, searches.items, searches.count);
    set_leaders(joining, &parts, searches.items);
}

static void join_in_image(struct joining *joining)
{
    struct profile *profile = joining->profile;
    SCOPED_BUFFER struct buffer name = {0};
    size_t sampled_count = joining->functions.count;
    join_from(joining, 0);
    join_from(joining, sampled_count); // "parse.part.0.cold" has led to "parse.part.0"
    vector_each(id, &joining->functions) {
        struct function *function = &profile->functions.items[*id];
        if (function->leader_after)
            function->leader_after =
                profile_function_leader(profile, function->leader_after - 1) + 1;
        name.count = 0;
        if (name_parallel_region(profile_image(profile, joining->image), function->symbol, &name))
            function->symbol.raw_name = string_pool_add(profile->strings, name.items, name.count);
    }
}

void profile_join_parts(struct profile *profile)
{
    struct joining joining = {profile};
    // An image's functions are consecutive.
    for (uint32_t id = 0, count = profile->functions.count; id < count;) {
        joining.image = profile->functions.items[id].image;
        joining.functions.count = 0;
        for (; id < count && profile->functions.items[id].image == joining.image; id++)
            vector_push(&joining.functions, id);
        if (image_has_name_suffixes(profile_image(profile, joining.image)))
            join_in_image(&joining);
    }
    vector_deinit(&joining.functions);
}
