#include "pgo/sum.h"

static uint32_t count_sites(const struct llvm_function *function)
{
    uint32_t count = 0;
    for (unsigned kind = 0; kind < LLVM_SITE_KINDS; kind++)
        count += function->site_counts[kind];
    return count;
}

static struct llvm_function *find_or_add(struct pgo_sum *sum, const struct llvm_function *shape,
                                         const char *origin)
{
    struct llvm_function *function = map_entry(&sum->functions, shape->key);
    if (function->counters)
        return function;
    *function = *shape;
    function->name = NULL;
    function->counters = arena_allocate(
        &sum->arena, (size_t)shape->counter_count + shape->bitmap_size, sizeof(uint64_t));
    function->first_site = sum->site_count;
    sum->site_count += count_sites(shape);
    vector_push(&sum->origins, origin);
    return function;
}

static struct error *disagreement(const struct pgo_sum *sum, const struct llvm_function *known,
                                  const struct llvm_function *shape)
{
    bool by_counters = known->counter_count != shape->counter_count;
    bool by_bitmap = known->bitmap_size != shape->bitmap_size;
    const char *what = by_counters ? "counters" : by_bitmap ? "bitmap bytes" : "value sites";
    return error_create("%s has other %s than in %s, although its hash is the same; merge only "
                        "profiles of builds with the same source and options",
                        known->name ? known->name : "a function", what,
                        sum->origins.items[vector_index(&sum->functions, known)]);
}

struct error *sum_function(struct pgo_sum *sum, const struct llvm_function *shape,
                           const char *origin, struct llvm_function **function)
{
    struct llvm_function *found =
        sum->expected < sum->functions.count ? &sum->functions.items[sum->expected] : NULL;
    if (!found || memcmp(&found->key, &shape->key, sizeof shape->key) != 0)
        found = find_or_add(sum, shape, origin);
    sum->expected = vector_index(&sum->functions, found) + 1;
    *function = found;
    if (found->counter_count != shape->counter_count || found->bitmap_size != shape->bitmap_size ||
        memcmp(found->site_counts, shape->site_counts, sizeof shape->site_counts) != 0)
        return disagreement(sum, found, shape);
    return NULL;
}

void sum_value(struct pgo_sum *sum, struct value_key key, uint64_t count)
{
    struct counted_value *value = map_entry(&sum->values, key);
    value->count = saturating_add(value->count, count);
}

void sum_cross_module(struct pgo_sum *sum, struct value_key target, uint64_t module, uint64_t count)
{
    struct cross_module_calls wanted = {{target, module}};
    struct cross_module_calls *calls = map_entry(&sum->cross_module, wanted.key);
    calls->count = saturating_add(calls->count, count);
}

static void add_strings(struct string_pool *pool, const struct string_pool *other)
{
    vector_each(string, &other->strings)
        string_pool_add(pool, string->text, string->length);
}

// Sets in `sites` what the other function's sites are called here.
static struct error *add_function(struct pgo_sum *sum, const struct llvm_function *other,
                                  const char *origin, uint32_t *sites)
{
    struct llvm_function *function = NULL;
    TRY(error_about(origin, sum_function(sum, other, origin, &function)));
    if (!function->name)
        function->name = arena_string(&sum->arena, other->name);
    for (uint32_t i = 0; i < other->counter_count; i++)
        function->counters[i] = saturating_add(function->counters[i], other->counters[i]);
    for (uint32_t i = other->counter_count; i < other->counter_count + other->bitmap_size; i++)
        function->counters[i] |= other->counters[i];
    for (uint32_t i = 0; i < count_sites(other); i++)
        sites[other->first_site + i] = function->first_site + i;
    return NULL;
}

static struct value_key moved(struct value_key key, const uint32_t *sites)
{
    key.site = sites[key.site];
    return key;
}

struct error *sum_add(struct pgo_sum *sum, const struct pgo_sum *other)
{
    SCOPED_FREE uint32_t *sites = allocate_ids(other->site_count);
    for (size_t i = 0; i < other->functions.count; i++)
        TRY(add_function(sum, &other->functions.items[i], other->origins.items[i], sites));
    vector_each(value, &other->values)
        sum_value(sum, moved(value->key, sites), value->count);
    vector_each(calls, &other->cross_module)
        sum_cross_module(sum, moved(calls->key.target, sites), calls->key.module, calls->count);
    vector_each(module, &other->modules)
        map_entry(&sum->modules, module->key);
    add_strings(&sum->build_ids, &other->build_ids);
    add_strings(&sum->vtable_names, &other->vtable_names);
    return NULL;
}

void sum_deinit(struct pgo_sum *sum)
{
    map_deinit(&sum->functions);
    vector_deinit(&sum->origins);
    map_deinit(&sum->values);
    map_deinit(&sum->cross_module);
    map_deinit(&sum->modules);
    string_pool_deinit(&sum->build_ids);
    string_pool_deinit(&sum->vtable_names);
    arena_deinit(&sum->arena);
    *sum = (struct pgo_sum){0};
}
