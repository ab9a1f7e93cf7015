// What reading and writing archives share: their limits, and libarchive.
#pragma once

#include "base/error.h"

#include <archive.h>
#include <archive_entry.h>

enum {
    MAX_ENTRIES = 1000000,
    MAX_MANIFEST_MIB = 256,
    MAX_CONTENT_GIB = 64
};

#define TAR_FUNCTIONS(EACH)                                                                        \
    EACH(read_new)                                                                                 \
    EACH(read_support_format_tar)                                                                  \
    EACH(read_open)                                                                                \
    EACH(read_next_header)                                                                         \
    EACH(read_data)                                                                                \
    EACH(write_new)                                                                                \
    EACH(write_set_format_gnutar)                                                                  \
    EACH(write_open)                                                                               \
    EACH(write_header)                                                                             \
    EACH(write_data)                                                                               \
    EACH(write_close)                                                                              \
    EACH(free)                                                                                     \
    EACH(entry_new)                                                                                \
    EACH(entry_free)                                                                               \
    EACH(entry_pathname)                                                                           \
    EACH(entry_filetype)                                                                           \
    EACH(entry_hardlink)                                                                           \
    EACH(entry_size)                                                                               \
    EACH(entry_set_pathname)                                                                       \
    EACH(entry_set_mode)                                                                           \
    EACH(entry_set_mtime)                                                                          \
    EACH(entry_set_size)

// libarchive's functions, without their prefix.
struct tar_library {
#define TAR_MEMBER(name) __typeof__(archive_##name) *(name);
    TAR_FUNCTIONS(TAR_MEMBER)
#undef TAR_MEMBER
};

// Loaded only now because it and its dependencies would add a third to a small report's time.
MUST_CHECK struct error *tar_library_load(struct tar_library *library);

// Refuses an archive of this many entries, or of a manifest or content of this many bytes.
MUST_CHECK struct error *tar_check_limits(size_t entries, uint64_t manifest, uint64_t content);
