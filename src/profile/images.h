// The images of all inputs, each once. An image's id is its index here.
#pragma once

#include "base/map.h"
#include "code/image.h"

// These ids stand for addresses that no mapping explains, so that every sample has an image.
enum {
    IMAGE_ID_UNMAPPED,
    IMAGE_ID_GUEST,
    IMAGE_ID_HYPERVISOR,

    // These mark what a stack lacks.
    IMAGE_ID_CUT_STACK, // all outer callers; the offset is a cut_reason
    IMAGE_ID_MISSING_CALLER,
};

static inline bool image_is_marker(uint32_t id)
{
    return id == IMAGE_ID_CUT_STACK || id == IMAGE_ID_MISSING_CALLER;
}

struct image_key {
    const char *path;
    uint8_t build_id[BUILD_ID_MAX_SIZE];
    uint32_t kind;
    struct file_identity identity; // without a build-id, this tells builds of one path apart
    const struct host *host;
    uint64_t variant;
};

struct image_set {
    VECTOR(struct image *) images;
    MAP(struct {
        struct image_key key;
        uint32_t id;
    }) ids;
    const struct search_paths *paths;
    struct finder *finder;
};

void image_set_init(struct image_set *set, const struct search_paths *paths);
void image_set_deinit(struct image_set *set);

// The id of the image with this origin, whose path is a pooled string. Generated code is new each
// time that it is added.
uint32_t image_set_add(struct image_set *set, const struct image_origin *origin);

static inline struct image *image_set_get(const struct image_set *set, uint32_t id)
{
    return set->images.items[id];
}

static inline const struct image_origin *image_set_origin(const struct image_set *set, uint32_t id)
{
    return image_origin(image_set_get(set, id));
}
