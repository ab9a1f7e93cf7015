// The images of all inputs, each once. An image's id is its index here.
#pragma once

#include "base/map.h"
#include "code/image/image.h"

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
    VECTOR(struct image *_Atomic) images; // NULL for a layer that nothing has asked for
    VECTOR(uint64_t) first_layers;
    MAP(struct {
        struct image_key key;
        uint32_t id;
    }) ids;
    const struct search_paths *paths;
    struct finder *finder;
    struct inferred_frames *inferred; // shared by all threads that unwind
};

void image_set_init(struct image_set *set, const struct search_paths *paths);
void image_set_deinit(struct image_set *set);

// The id of the image with this origin, whose path is a pooled string. Generated code is new each
// time that it is added.
uint32_t image_set_add(struct image_set *set, const struct image_origin *origin);

// Adds `count` layers of generated code, and gives the id of the first. A runtime that keeps
// reusing an address makes many, and few are sampled, so the others are made on first use by any
// thread.
uint32_t image_set_add_layers(struct image_set *set, const struct image_origin *origin,
                              uint32_t count);

struct image *image_set_make_layer(const struct image_set *set, uint32_t id);

static inline struct image *image_set_get(const struct image_set *set, uint32_t id)
{
    struct image *image = set->images.items[id];
    return UNLIKELY(!image) ? image_set_make_layer(set, id) : image;
}

// A layer that is not yet made has the origin of the first.
const struct image_origin *image_set_origin(const struct image_set *set, uint32_t id);
