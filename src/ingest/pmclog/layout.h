// Mappings from records that give only a path and one address.
//
// Where the file is found, its headers say what lies where. Where it is not, or does not fit the
// record, the object gets no names, and a guess of an extent: up to the next object.
#pragma once

#include "ingest/pmclog/inference.h"
#include "ingest/pmclog/reader.h"

// A process and those that it forks, until they exec.
enum {
    LINEAGE_OF_KERNEL
};

// Who maps something, and when.
struct mapper {
    uint64_t moment;
    int32_t pid;
    uint32_t lineage;
};

// One object that is being mapped.
struct object {
    struct layout *layout;
    struct mapper mapper;
    const char *path;
    const struct freebsd_file *file;
};

struct layout {
    struct input *input;
    struct catalog *catalog;
    MAP(struct {
        struct file_key {
            const char *path;
            uint64_t is_in_kernel;
        } key;
        const struct freebsd_file *file, *misfit;
    }) files;
    MAP(struct {
        uint32_t key; // a lineage
        const struct freebsd_file *file;
        uint64_t bias;
    }) last_mapped;

    // Where each object begins, and for a guess the timeline's change that holds it.
    VECTOR(struct boundary {
        runtime_address start;
        uint32_t lineage, guess;
    }) boundaries;

    // Programs whose files are there but whose places are not logged, with the evidence for each.
    VECTOR(struct object) unplaced;
    VECTOR(struct evidence) evidence;
};

// Paths are pooled.
void layout_add_mapping(struct layout *layout, struct mapper mapper, const char *path,
                        const struct pmclog_change *map_in);
void layout_add_exec(struct layout *layout, struct mapper mapper, const char *path,
                     const struct pmclog_change *exec);
void layout_add_hole(struct layout *layout, struct mapper mapper, runtime_address start,
                     runtime_address end);

// Ends each guess at the next object, infers what places it can, and releases the layout.
void layout_finish(struct layout *layout);
