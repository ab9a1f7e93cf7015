// Shared by counting.c, which adds the costs of exact counts, and runs.c, which adds their
// branches.
#pragma once

#include "code/flow/branch_probe.h"
#include "ingest/callgrind/counts.h"
#include "profile/counting/branch_collector.h"

// Where the costs of a scope go.
struct destination {
    uint32_t image;
    bool is_taken;
    uint32_t *sources; // for each event
};

struct counting {
    const struct input *input;
    const struct exact_counts *counts;
    const struct image_set *images;
    struct counter *counter;
    struct destination *destinations; // for each scope
    struct arena arena;
    struct branch_probe probe;
};

static inline uint32_t image_of(const struct counting *counting, const char *object)
{
    __auto_type known = map_find(&counting->counts->images, object);
    if (!known)
        return IMAGE_ID_UNMAPPED;
    struct image *image = image_set_get(counting->images, known->image);
    image_load(image);
    // Without the file, the addresses of counts cannot be matched with the offsets of samples.
    return counting->counts->is_second_run && !image_code_file(image) ? IMAGE_ID_UNMAPPED
                                                                      : known->image;
}

static inline struct place place_at(const struct counting *counting, uint32_t image,
                                    code_address address)
{
    return (struct place){image_offset_of(image_set_get(counting->images, image), address), image};
}

// Adds runs as a trace would. `event` is one of the file's.
void exact_counts_add_runs(struct counting *counting, uint32_t event, run_map *runs);
