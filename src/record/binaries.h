// The programs and libraries that were mapped. Those that samples hit are put in the build-id cache
// that perf keeps too, where a reader finds them after a rebuild, or when their container is gone.
#pragma once

#include "base/map.h"
#include "format/perf/record.h"
#include "record/root.h"

struct binary {
    // Its build-id, or for lack of one the file's identity.
    struct binary_key {
        struct build_id build_id;
        uint32_t device_major, device_minor;
        uint64_t inode;
    } key;
    char *path;
    char *cached_path;    // of one without a build-id; else NULL
    int file, debug_file; // held until they are copied; else -1
    int32_t last_hitter;  // the process through which it was last looked for
    uint8_t attempts;
    bool is_kept, is_in_container;
};

struct binaries {
    MAP(struct binary) all;
    char *cache; // NULL if nothing is to be kept
};

void binaries_init(struct binaries *binaries, bool uses_cache);
void binaries_deinit(struct binaries *binaries);

// Gives the mapped file's number. `mmap` gets the build-id if it lacked it. A container's file that
// has none gets the path of its copy, since its own would lead readers to another file or to none.
uint32_t binaries_add(struct binaries *binaries, const struct root *root, struct perf_mmap *mmap);

// Takes hold of the file at its first hit, while that is still possible.
void binaries_hit(struct binaries *binaries, uint32_t number, const struct root *root, int32_t pid);

// Makes the copies, which would have held up the recording. Gives a container's file that could not
// be kept, or NULL.
const char *binaries_finish(struct binaries *binaries);
