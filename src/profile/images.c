#include "profile/images.h"

#include "base/sort.h"
#include "code/files/finder.h"
#include "code/files/freebsd_file.h"
#include "code/frames/inferred_frames.h"

#include <stdatomic.h>

static uint32_t add_new(struct image_set *set, const struct image_origin *origin)
{
    vector_push(&set->images, image_create(origin, set->finder));
    return set->images.count - 1;
}

void image_set_init(struct image_set *set, const struct search_paths *paths)
{
    static const struct host no_host;
    static const char *const paths_of_nowhere[] = {
        [IMAGE_ID_UNMAPPED] = "[unknown]",
        [IMAGE_ID_GUEST] = "[guest]",
        [IMAGE_ID_HYPERVISOR] = "[hypervisor]",
        [IMAGE_ID_CUT_STACK] = "[cut stack]",
        [IMAGE_ID_MISSING_CALLER] = "[missing caller]",
    };
    *set = (struct image_set){
        .paths = paths, .finder = finder_create(paths), .inferred = inferred_frames_create()};
    for (size_t id = 0; id < ARRAY_LENGTH(paths_of_nowhere); id++)
        add_new(set, &(struct image_origin){
                         .kind = IMAGE_UNMAPPED, .path = paths_of_nowhere[id], .host = &no_host});
}

void image_set_deinit(struct image_set *set)
{
    vector_each(image, &set->images)
        image_destroy(*image);
    vector_deinit(&set->images);
    vector_deinit(&set->first_layers);
    map_deinit(&set->ids);
    inferred_frames_destroy(set->inferred);
    finder_destroy(set->finder);
}

static uint32_t find_or_add(struct image_set *set, struct image_key key,
                            const struct image_origin *origin)
{
    size_t known = set->ids.count;
    __auto_type entry = map_entry(&set->ids, key);
    if (set->ids.count > known)
        entry->id = add_new(set, origin);
    return entry->id;
}

uint32_t image_set_add(struct image_set *set, const struct image_origin *origin)
{
    if (origin->kind == IMAGE_GENERATED)
        return add_new(set, origin);

    struct image_key key = {.path = origin->path, .kind = origin->kind};
    memcpy(key.build_id, origin->build_id.bytes, sizeof key.build_id);
    if (!origin->build_id.size && !origin->fingerprint.content)
        key.identity = origin->identity;
    // Symbols that a recording carries are those that it hit, and are no use to another.
    if (origin->symbol_count)
        key.variant = (uintptr_t)origin->symbols;
    else if (origin->freebsd_file)
        key.variant =
            origin->freebsd_file->path ? 1 : (uintptr_t)origin->freebsd_file->problem.code;
    else if (!origin->build_id.size && origin->fingerprint.stamp) // one inode can hold many builds
        key.variant = origin->fingerprint.content ? origin->fingerprint.content : 1;
    else if (origin->kind == IMAGE_VDSO)
        key.variant = origin->is_32_bit_process;
    else if (origin->kind == IMAGE_KERNEL)
        key.variant = origin->base == 0;

    // With no build-id, only the boot that it came from says which kernel it is.
    if (!origin->build_id.size && origin->kind != IMAGE_FILE && origin->kind != IMAGE_ANONYMOUS)
        key.host = origin->host;

    uint32_t id = find_or_add(set, key, origin);
    if (image_adopt_origin(set->images.items[id], origin))
        return id;
    key.variant = origin->fingerprint.code;
    return find_or_add(set, key, origin);
}

uint32_t image_set_add_layers(struct image_set *set, const struct image_origin *origin,
                              uint32_t count)
{
    uint32_t first = add_new(set, origin);
    vector_push(&set->first_layers, first);
    while (set->images.count - first < count)
        vector_push(&set->images, NULL);
    return first;
}

static uint32_t first_layer_of(const struct image_set *set, uint32_t id)
{
    const uint64_t *firsts = set->first_layers.items;
    return firsts[count_keys_up_to(firsts, set->first_layers.count, sizeof *firsts, id) - 1];
}

struct image *image_set_make_layer(const struct image_set *set, uint32_t id)
{
    uint32_t first = first_layer_of(set, id);
    struct image *made = image_create_layer(set->images.items[first], id - first), *none = NULL;
    if (!atomic_compare_exchange_strong(&set->images.items[id], &none, made))
        image_destroy(made);
    return set->images.items[id];
}

const struct image_origin *image_set_origin(const struct image_set *set, uint32_t id)
{
    return image_origin(set->images.items[set->images.items[id] ? id : first_layer_of(set, id)]);
}
