// Opens the ELF file behind a mapping, whatever has become of its path.
#pragma once

#include "format/perf/record.h"
#include "record/root.h"

struct backing_file {
    int descriptor; // -1 if it was not found
    struct stat status;
    uint64_t start; // of the ELF file in it, which is not zero in a zip
    struct build_id build_id;
    bool is_not_elf; // it was found, and is closed again
    bool is_rebuilt; // from the process's memory, so it has only what was loaded
};

// Tries the path, and then what /proc has of the process. `time` is the mapping's; zero if unknown.
struct backing_file backing_file_open(const struct perf_mmap *mmap, const struct root *root,
                                      uint64_t time);

// The last resort, for a user who may not open /proc/PID/map_files.
struct backing_file backing_file_rebuild(const struct perf_mmap *mmap);

// The build-id of an ELF file; none if it is no such file.
struct build_id build_id_at(const char *path);
