#include "analysis/diff/counterparts.h"

#include "base/text.h"
#include "code/image/function_names.h"
#include "code/names/name_suffix.h"
#include "format/jit/quirks.h"
#include "query/focus.h"
#include "query/match.h"

static const char *without_clone_suffix(struct counterparts *counterparts,
                                        const struct image *image, const char *raw_name)
{
    if (!raw_name)
        return NULL;
    SCOPED_BUFFER struct buffer untiered = {0};
    if (add_name_without_tier(&untiered, raw_name))
        return string_pool_add(&counterparts->strings, untiered.items, untiered.count);
    struct bytes written = strchr(raw_name, '.') && image_has_name_suffixes(image)
                               ? written_raw_name(raw_name)
                               : bytes_of_text(raw_name);
    size_t length = length_without_rust_hash(written);
    raw_name = (const char *)written.data;
    if (length < written.size) {
        SCOPED_FREE char *plain = string_format("%.*s17h0123456789abcdefE", (int)length, raw_name);
        return string_pool_add_string(&counterparts->strings, plain);
    }
    return string_pool_add(&counterparts->strings, raw_name, length);
}

static const char *file_name(struct counterparts *counterparts, const struct profile *profile,
                             uint32_t image)
{
    // The files that describe generated code are named after a pid, which no other run has.
    const struct image_origin *origin = image_set_origin(profile->images, image);
    return string_pool_add_string(&counterparts->strings,
                                  origin->generated ? "[generated]" : path_base_name(origin->path));
}

// The object with which an image shares most functions, among those that this run lacks.
static uint32_t find_renamed(struct counterparts *counterparts, const struct profile *profile,
                             uint32_t image, const char *const *names, const bool *is_taken,
                             size_t object_count)
{
    SCOPED_VECTOR string_list own = {0};
    for (size_t id = 0; object_count && id < profile->functions.count; id++)
        if (names[id] && profile->functions.items[id].image == image)
            vector_push(&own, names[id]);
    uint32_t best = NO_ID;
    size_t most = 0;
    for (uint32_t object = 0; own.count && object < object_count; object++) {
        size_t shared = 0;
        for (size_t i = 0; !is_taken[object] && i < own.count; i++)
            shared += map_find(&counterparts->functions,
                               (struct counterpart_key){own.items[i], object}) != NULL;
        if (shared > most) {
            most = shared;
            best = object;
        }
    }
    return best;
}

// The object of each of a profile's images that has functions.
static uint32_t *find_objects(struct counterparts *counterparts, const struct profile *profile,
                              const char *const *names)
{
    size_t known_count = counterparts->objects.count;
    uint32_t *objects = allocate_ids(profile->images->images.count);
    SCOPED_FREE bool *is_taken = allocate(known_count, sizeof *is_taken);
    vector_each(function, &profile->functions) {
        if (objects[function->image] != NO_ID)
            continue;
        __auto_type known =
            map_find(&counterparts->objects, file_name(counterparts, profile, function->image));
        if (known)
            is_taken[objects[function->image] = known->object] = true;
    }
    vector_each(function, &profile->functions) {
        uint32_t image = function->image;
        if (objects[image] != NO_ID)
            continue;
        size_t count = counterparts->objects.count;
        __auto_type entry =
            map_entry(&counterparts->objects, file_name(counterparts, profile, image));
        if (counterparts->objects.count > count) {
            uint32_t renamed =
                image_set_origin(profile->images, image)->kind != IMAGE_FILE
                    ? NO_ID
                    : find_renamed(counterparts, profile, image, names, is_taken, known_count);
            entry->object = renamed == NO_ID ? count : renamed;
            if (renamed != NO_ID)
                is_taken[renamed] = true;
        }
        objects[image] = entry->object;
    }
    return objects;
}

void counterparts_add_run(struct counterparts *counterparts, const struct selection *selection,
                          bool is_new)
{
    const struct profile *profile = selection->profile;
    size_t count = profile->functions.count;
    SCOPED_FREE const char **names = allocate(count, sizeof *names);
    for (size_t id = 0; id < count; id++)
        names[id] = without_clone_suffix(counterparts,
                                         profile_image(profile, profile->functions.items[id].image),
                                         profile->functions.items[id].symbol.raw_name);
    SCOPED_FREE uint32_t *objects = find_objects(counterparts, profile, names);

    struct run run = {selection, allocate_ids(count)};
    for (size_t id = 0; id < count; id++) {
        uint32_t image = profile->functions.items[id].image;
        run.counterpart_of[id] = map_intern(&counterparts->functions,
                                            (struct counterpart_key){names[id], objects[image]});
        struct counterpart *counterpart = &counterparts->functions.items[run.counterpart_of[id]];
        if (!counterpart->path)
            counterpart->first_run = counterparts->runs.count;
        counterpart->path = profile_image_path(profile, image);
        counterpart->raw_name = profile->functions.items[id].symbol.raw_name;
    }
    vector_push(&counterparts->runs, run);
    counterparts->old_count += !is_new;
}

static void link_functions(struct run *run, size_t counterpart_count)
{
    size_t count = run->selection->profile->functions.count;
    run->first_function = allocate_ids(counterpart_count);
    run->next_function = allocate_ids(count);
    for (uint32_t id = count; id-- > 0;) {
        run->next_function[id] = run->first_function[run->counterpart_of[id]];
        run->first_function[run->counterpart_of[id]] = id;
    }
}

void counterparts_finish(struct counterparts *counterparts)
{
    // For each object, the unnamed function that is to stand for all others.
    SCOPED_FREE uint32_t *stand_ins = allocate_ids(counterparts->objects.count);
    vector_each(run, &counterparts->runs) {
        const struct profile *profile = run->selection->profile;
        vector_each(function, &profile->functions) {
            uint32_t id = run->counterpart_of[vector_index(&profile->functions, function)];
            if (!function->symbol.raw_name &&
                image_problem(profile_image(profile, function->image)).code)
                stand_ins[counterparts->functions.items[id].key.object] = id;
        }
    }
    vector_each(run, &counterparts->runs) {
        for (size_t id = 0; id < run->selection->profile->functions.count; id++) {
            uint32_t stand_in =
                stand_ins[counterparts->functions.items[run->counterpart_of[id]].key.object];
            run->counterpart_of[id] = stand_in == NO_ID ? run->counterpart_of[id] : stand_in;
        }
        link_functions(run, counterparts->functions.count);
    }
}

void counterparts_deinit(struct counterparts *counterparts)
{
    vector_each(run, &counterparts->runs) {
        free(run->counterpart_of);
        free(run->first_function);
        free(run->next_function);
    }
    vector_deinit(&counterparts->runs);
    map_deinit(&counterparts->functions);
    map_deinit(&counterparts->objects);
    string_pool_deinit(&counterparts->strings);
}

void counterpart_functions(const struct run *run, uint32_t counterpart, id_list *functions)
{
    for (uint32_t id = run->first_function[counterpart]; id != NO_ID; id = run->next_function[id])
        vector_push(functions, id);
}

bool counterparts_match(const struct counterparts *counterparts, const char *symbol, bool *wanted)
{
    enum match best = MATCH_NONE;
    vector_each(run, &counterparts->runs) {
        SCOPED_VECTOR id_list functions = {0};
        enum match match = match_functions(run->selection, symbol, &functions);
        if (match > best)
            memset(wanted, false, counterparts->functions.count);
        best = MAXIMUM(best, match);
        for (size_t i = 0; match == best && i < functions.count; i++)
            wanted[run->counterpart_of[functions.items[i]]] = true;
    }
    return best != MATCH_NONE;
}

struct error *counterparts_check_focus(const struct counterparts *counterparts)
{
    const struct selection *last = vector_last(&counterparts->runs)->selection;
    vector_each(run, &counterparts->runs) {
        if (run->selection->missed_focus != last->missed_focus)
            return NULL;
    }
    return selection_check_focus(last);
}
