#include "query/innermost.h"

#include "base/text.h"
#include "query/frames.h"
#include "query/positions.h"
#include "query/scope_marks.h"

static uint32_t add_function(struct innermost_functions *set, const struct profile *profile,
                             uint32_t function, const struct debug_scope *scope)
{
    bool is_inlined = scope && scope->caller;
    uint32_t leader = profile_function_leader(profile, function);
    struct written_function key = {.function_after = leader + 1};
    if (is_inlined || (scope && function_is_scope(profile, leader, scope))) {
        const char *raw_name = debug_scope_raw_name(scope);
        struct source_position declared = debug_scope_declaration(scope);
        key = (struct written_function){
            .raw_name = raw_name ? string_pool_add_string(profile->strings, raw_name) : NULL,
            .file = declared.file ? string_pool_add_string(profile->strings, declared.file) : NULL,
            .line = declared.line,
            .instance = debug_scope_names(scope).instance};
    }
    struct innermost_function *found = map_entry(&set->all, key);
    found->scope = scope;
    if (!is_inlined && !found->body_after)
        found->body_after = leader + 1;
    return vector_index(&set->all, found);
}

uint32_t innermost_function(struct innermost_functions *set, const struct profile *profile,
                            uint32_t function, const struct debug_scope *scope)
{
    uint32_t *after =
        &map_entry(&set->known, (struct scope_in_function){scope, function})->id_after;
    if (!*after)
        *after = 1 + add_function(set, profile, function, scope);
    return *after - 1;
}

static void name_all(struct innermost_functions *set, const struct profile *profile)
{
    SCOPED_MAP MAP(struct {
        const char *key;
        uint32_t count;
    }) labels = {0};
    vector_each(each, &set->all) {
        uint32_t body = each->body_after - 1;
        each->name = each->body_after ? profile_function_name(profile, body)
                                      : scope_name(each->scope, profile->strings);
        const char *label =
            !each->key.function_after ? each->name : profile_function_label(profile, body);
        each->label = string_pool_add_string(profile->strings, label);
        map_entry(&labels, each->label)->count++;
    }
    SCOPED(scope_marks_deinit) struct scope_marks marks = {profile->strings};
    vector_each(each, &set->all) {
        if (map_entry(&labels, each->label)->count == 1)
            continue;
        const char *mark = each->key.function_after
                               ? path_base_name(profile_image_path(
                                     profile, profile->functions.items[each->body_after - 1].image))
                               : scope_mark(&marks, each->label, each->scope);
        each->label = arena_format(&profile->strings->arena, "%s [%s]", each->label, mark);
    }
}

const struct innermost_function *innermost_named(struct innermost_functions *set,
                                                 const struct profile *profile, uint32_t id)
{
    if (!set->all.items[id].label)
        name_all(set, profile);
    return &set->all.items[id];
}

void innermost_functions_deinit(struct innermost_functions *set)
{
    map_deinit(&set->all);
    map_deinit(&set->known);
}
