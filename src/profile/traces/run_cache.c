#include "profile/traces/run_cache.h"

#include "code/image/function_names.h"
#include "code/names/name_suffix.h"
enum {
    LONGEST_RETPOLINE = 32 // in bytes, from its inner call to that call's target
};

void run_cache_deinit(struct run_cache *cache)
{
    map_deinit(&cache->runs);
    map_deinit(&cache->functions);
    vector_deinit(&cache->lengths);
    branch_probe_deinit(&cache->probe);
    arena_deinit(&cache->names);
}

static struct image *loaded(const struct run_cache *cache, uint32_t id)
{
    struct image *image = image_set_get(cache->images, id);
    image_load(image);
    return image;
}

static bool read_at(struct run_cache *cache, struct place place, struct instruction *instruction)
{
    struct image *image = loaded(cache, place.image);
    return branch_probe_read(&cache->probe, image, image_address(image, place.offset), instruction);
}

struct found_function {
    uint32_t id;
    bool is_known, is_at_entry;
};

static struct found_function find_function(struct run_cache *cache, struct place place)
{
    struct image *image = loaded(cache, place.image);
    code_address address = image_address(image, place.offset);
    struct symbol symbol;
    if (!image_find_function(image, address, &symbol))
        return (struct found_function){
            map_intern(&cache->functions, (struct traced_function_key){place.image})};

    const char *name = symbol.raw_name;
    size_t of_owner = name && image_has_name_suffixes(image) ? fragment_owner_length(name) : 0;
    size_t length = of_owner ? of_owner : name ? strlen(name) : 0;
    struct traced_function *function = map_entry(
        &cache->functions,
        (struct traced_function_key){place.image, name ? hash_bytes(name, length) : symbol.start});
    if (!function->raw_name)
        function->raw_name = of_owner ? arena_copy(&cache->names, name, length) : name;
    return (struct found_function){.id = vector_index(&cache->functions, function),
                                   .is_known = true,
                                   .is_at_entry = !of_owner && address == symbol.start};
}

uint32_t run_cache_function(struct run_cache *cache, struct place place)
{
    return find_function(cache, place).id;
}

// Adds the lengths of the instructions from a run's start up to its source. False if they do not
// lead there.
static bool read_run(struct run_cache *cache, struct place at, image_offset end)
{
    for (struct instruction instruction; at.offset < end; at.offset += instruction.length) {
        if (!read_at(cache, at, &instruction) || instruction.flow == FLOW_JUMP ||
            instruction.flow == FLOW_RETURN)
            return false;
        vector_push(&cache->lengths, instruction.length);
    }
    return at.offset == end;
}

static void list_instructions(struct run_cache *cache, struct decoded_run *run)
{
    struct run_key key = run->key;
    run->first_offset = key.from;
    run->first_length = cache->lengths.count;
    if (key.run_length != NO_RUN) {
        if (read_run(cache, (struct place){key.from - key.run_length, key.from_image}, key.from))
            run->first_offset -= key.run_length;
        else
            cache->lengths.count = run->first_length;
    }
    if (run->transfer.kind != BRANCH_INTERRUPT)
        vector_push(&cache->lengths, run->transfer.length);
    run->instruction_count = cache->lengths.count - run->first_length;
}

// A retpoline calls a place just ahead, which changes the return address and returns.
static uint8_t find_retpoline_exit(struct run_cache *cache, struct run_key key)
{
    struct instruction change, exit;
    if (key.to_image != key.from_image || key.to - key.from > LONGEST_RETPOLINE ||
        !read_at(cache, (struct place){key.to, key.to_image}, &change) ||
        !read_at(cache, (struct place){key.to + change.length, key.to_image}, &exit) ||
        change.flow != FLOW_NEXT || exit.flow != FLOW_RETURN)
        return 0;
    return key.to + change.length - key.from;
}

static void describe_source(struct run_cache *cache, struct decoded_run *run,
                            struct place run_start)
{
    struct transfer *transfer = &run->transfer;
    struct place from = {run->key.from, run->key.from_image};
    struct instruction source;
    if (transfer->kind != BRANCH_INTERRUPT && read_at(cache, from, &source)) {
        bool is_paused = run->key.to_image == NO_ID;
        transfer->kind = branch_kind_between(&source, transfer->is_from_kernel && !is_paused,
                                             transfer->is_to_kernel);
        transfer->length = transfer->kind == BRANCH_INTERRUPT ? 0 : source.length;
    }
    // Where only the way out of the kernel is recorded, the thread was last seen in its run.
    bool skips_kernel = transfer->is_from_kernel && run_start.image != NO_ID &&
                        run_start.image != from.image && !transfer->is_to_kernel;
    transfer->from_function = run_cache_function(cache, skips_kernel ? run_start : from);
    if (!branch_is_jump(transfer->kind) || run->key.to_image == NO_ID) {
        bool is_call = branch_is_call(transfer->kind) && transfer->length;
        transfer->site = stack_table_site(
            cache->sites,
            (struct site_key){.offset = from.offset + (is_call ? transfer->length - 1 : 0),
                              .image = from.image,
                              .is_return = is_call});
    }
    list_instructions(cache, run);
}

static void describe_target(struct run_cache *cache, struct decoded_run *run)
{
    struct transfer *transfer = &run->transfer;
    struct run_key key = run->key;
    struct found_function function = find_function(cache, (struct place){key.to, key.to_image});
    transfer->to_function = function.id;
    transfer->is_to_entry = function.is_at_entry;
    transfer->is_to_other_image = function.is_known && key.to_image != key.from_image;
    if (transfer->kind == BRANCH_CALL && !function.is_at_entry && function.is_known)
        transfer->retpoline_exit = find_retpoline_exit(cache, key);
    bool is_return = transfer->kind == BRANCH_RETURN;
    if (is_return || transfer->kind == BRANCH_SYSTEM_RETURN || transfer->is_from_kernel)
        transfer->return_site =
            stack_table_site(cache->sites, (struct site_key){.offset = key.to - is_return,
                                                             .image = key.to_image,
                                                             .is_return = is_return});
}

uint32_t run_cache_find(struct run_cache *cache, struct run_key key, bool is_from_kernel,
                        bool is_to_kernel, struct place run_start)
{
    size_t known = cache->runs.count;
    uint32_t id = map_intern(&cache->runs, key);
    if (id < known)
        return id;
    struct decoded_run *run = &cache->runs.items[id];
    struct transfer *transfer = &run->transfer;
    *transfer = (struct transfer){
        .kind = key.kind, .is_from_kernel = is_from_kernel, .is_to_kernel = is_to_kernel};
    if (key.from_image != NO_ID)
        describe_source(cache, run, run_start);
    if (key.to_image != NO_ID)
        describe_target(cache, run);
    run->changes_stack = !branch_is_jump(transfer->kind) || key.to_image == NO_ID ||
                         transfer->from_function != transfer->to_function;
    return id;
}

void decoded_run_count(const struct run_cache *cache, const struct decoded_run *run, uint32_t event,
                       const struct branch_tally *tally, run_map *runs)
{
    struct run_key key = run->key;
    if (key.from_image == NO_ID)
        return;
    key.event = event;
    key.kind = run->transfer.kind;
    if (key.kind == BRANCH_INTERRUPT) {
        if (run->instruction_count) {
            image_offset last =
                key.from - cache->lengths.items[run->first_length + run->instruction_count - 1];
            struct run_key before = {.from = last,
                                     .to = 0,
                                     .from_image = key.from_image,
                                     .to_image = NO_ID,
                                     .run_length = last - run->first_offset,
                                     .event = event};
            map_entry(runs, before)->tally.count += tally->count;
        }
        key.run_length = NO_RUN;
    }
    branch_tally_add(&map_entry(runs, key)->tally, tally);
}
