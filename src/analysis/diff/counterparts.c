#include "analysis/diff/counterparts.h"

#include "base/text.h"
#include "code/image/function_names.h"
#include "code/names/name_suffix.h"
#include "format/jit/quirks.h"
#include "query/focus.h"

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

// The object with which an image shares most functions, among those that this build lacks.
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

void counterparts_add_build(struct counterparts *counterparts, struct build build, bool is_new)
{
    const struct profile *profile = build.selection->profile;
    size_t count = profile->functions.count;
    SCOPED_FREE const char **names = allocate(count, sizeof *names);
    for (size_t id = 0; id < count; id++)
        names[id] = without_clone_suffix(counterparts,
                                         profile_image(profile, profile->functions.items[id].image),
                                         profile->functions.items[id].symbol.raw_name);
    SCOPED_FREE uint32_t *objects = find_objects(counterparts, profile, names);

    build.counterpart_of = allocate_ids(count);
    for (size_t id = 0; id < count; id++) {
        uint32_t image = profile->functions.items[id].image;
        build.counterpart_of[id] = map_intern(&counterparts->functions,
                                              (struct counterpart_key){names[id], objects[image]});
        struct counterpart *counterpart = &counterparts->functions.items[build.counterpart_of[id]];
        if (!counterpart->path)
            counterpart->first_build = counterparts->builds.count;
        counterpart->path = profile_image_path(profile, image);
        counterpart->raw_name = profile->functions.items[id].symbol.raw_name;
    }
    vector_push(&counterparts->builds, build);
    counterparts->old_count += !is_new;
}

static void link_functions(struct build *build, size_t counterpart_count)
{
    size_t count = build->selection->profile->functions.count;
    build->first_function = allocate_ids(counterpart_count);
    build->next_function = allocate_ids(count);
    for (uint32_t id = count; id-- > 0;) {
        build->next_function[id] = build->first_function[build->counterpart_of[id]];
        build->first_function[build->counterpart_of[id]] = id;
    }
}

void counterparts_finish(struct counterparts *counterparts)
{
    // For each object, the unnamed function that is to stand for all others.
    SCOPED_FREE uint32_t *stand_ins = allocate_ids(counterparts->objects.count);
    vector_each(build, &counterparts->builds) {
        const struct profile *profile = build->selection->profile;
        vector_each(function, &profile->functions) {
            uint32_t id = build->counterpart_of[vector_index(&profile->functions, function)];
            if (!function->symbol.raw_name &&
                image_problem(profile_image(profile, function->image)).code)
                stand_ins[counterparts->functions.items[id].key.object] = id;
        }
    }
    vector_each(build, &counterparts->builds) {
        for (size_t id = 0; id < build->selection->profile->functions.count; id++) {
            uint32_t stand_in =
                stand_ins[counterparts->functions.items[build->counterpart_of[id]].key.object];
            build->counterpart_of[id] = stand_in == NO_ID ? build->counterpart_of[id] : stand_in;
        }
        link_functions(build, counterparts->functions.count);
    }
}

void counterparts_deinit(struct counterparts *counterparts)
{
    vector_each(build, &counterparts->builds) {
        free(build->counterpart_of);
        free(build->chosen);
        free(build->first_function);
        free(build->next_function);
    }
    vector_deinit(&counterparts->builds);
    map_deinit(&counterparts->functions);
    map_deinit(&counterparts->objects);
    string_pool_deinit(&counterparts->strings);
}

void counterpart_functions(const struct build *build, uint32_t counterpart, id_list *functions)
{
    for (uint32_t id = build->first_function[counterpart]; id != NO_ID;
         id = build->next_function[id])
        vector_push(functions, id);
}

uint32_t counterpart_of_inlined(struct counterparts *counterparts, const struct build *build,
                                uint32_t function, const char *raw_name)
{
    const struct profile *profile = build->selection->profile;
    uint32_t host_id = build->counterpart_of[function];
    struct counterpart host = counterparts->functions.items[host_id];
    if (!host.key.raw_name || !raw_name)
        return host_id;
    const char *name = without_clone_suffix(
        counterparts, profile_image(profile, profile->functions.items[function].image), raw_name);
    struct counterpart *found =
        map_entry(&counterparts->functions, (struct counterpart_key){name, host.key.object});
    found->raw_name = found->raw_name ? found->raw_name : raw_name;
    found->path = host.path;
    return vector_index(&counterparts->functions, found);
}

struct object_sides {
    uint64_t binary; // a hash of what tells its builds apart
    uint64_t periods[2];
};

// False if it finds an object rebuilt, or generated code, whose source may have changed.
static bool add_objects(const struct counterparts *counterparts, const struct build *build,
                        struct object_sides *objects)
{
    const struct profile *profile = build->selection->profile;
    bool is_new = vector_index(&counterparts->builds, build) >= counterparts->old_count;
    SCOPED_FREE struct cost *costs = selection_function_costs(build->selection);
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const struct image_origin *origin =
            image_set_origin(profile->images, profile->functions.items[id].image);
        if (origin->generated)
            return false;
        if (origin->kind != IMAGE_FILE && origin->kind != IMAGE_KERNEL)
            continue;
        struct object_sides *object =
            &objects[counterparts->functions.items[build->counterpart_of[id]].key.object];
        uint64_t binary = origin->build_id.size
                              ? hash_bytes(origin->build_id.bytes, origin->build_id.size)
                              : origin->fingerprint.content;
        if ((!binary && origin->kind == IMAGE_FILE) || (object->binary && object->binary != binary))
            return false;
        object->binary = binary;
        object->periods[is_new] += origin->kind == IMAGE_FILE ? costs[id].period : 0;
    }
    return true;
}

bool sides_are_one_build(const struct counterparts *counterparts)
{
    size_t count = counterparts->objects.count;
    SCOPED_FREE struct object_sides *objects = allocate(count + 1, sizeof *objects);
    vector_each(build, &counterparts->builds) {
        if (!add_objects(counterparts, build, objects))
            return false;
    }
    for (size_t side = 0; side < 2; side++) {
        const struct object_sides *costliest = objects;
        for (size_t id = 0; id < count; id++)
            costliest =
                objects[id].periods[side] > costliest->periods[side] ? &objects[id] : costliest;
        if (!costliest->periods[!side])
            return false;
    }
    return true;
}

struct error *counterparts_check_focus(const struct counterparts *counterparts)
{
    const struct selection *last = vector_last(&counterparts->builds)->selection;
    vector_each(build, &counterparts->builds) {
        if (build->selection->missed_focus != last->missed_focus)
            return NULL;
    }
    return selection_check_focus(last);
}
