// From a mapping record to an image: which kind of code a path means, and which build of it.
#pragma once

#include "ingest/perf/reader.h"

// What the file says about one path, apart from its mappings.
struct path_facts {
    const char *key;
    struct build_id build_id;
    struct file_identity last_file; // the one mapped last, which the build-id was read from
    uint64_t last_mapped;
    struct symbol *symbols;
    size_t symbol_count;
    uint64_t symbol_bias;
};

struct origins {
    struct input *input;
    struct catalog *catalog;
    MAP(struct path_facts) paths;
    MAP(struct {
        struct mapping_key key;
        const struct carried_build *build;
    }) builds;
    struct build_id kernel_build_id;
    uint64_t first_time, last_time; // of the samples; the last is zero if they have none
};

void origins_init(struct origins *origins, struct input *input, struct catalog *catalog);
void origins_deinit(struct origins *origins);

// Show it every mapping of user space before asking about any.
void origins_observe(struct origins *origins, const struct perf_mmap *mmap, uint64_t moment);

struct mapping origins_user_mapping(struct origins *origins, const struct perf_mmap *mmap);
struct mapping origins_kernel_mapping(struct origins *origins, const struct perf_mmap *mmap);

// For a function that the kernel generated.
struct mapping origins_kernel_function(struct origins *origins, runtime_address start,
                                       uint64_t size, struct bytes name);
