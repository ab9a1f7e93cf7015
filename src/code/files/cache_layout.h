// Where things lie in the build-id cache, which hotloop shares with perf.
//
//     hotloop/CHECKSUM/elf          a copy of a sampled file, named by its fingerprint's content
//     hotloop/CHECKSUM/path         where it ran, written anew by each recording
//     hotloop/CHECKSUM/source/MD5   a source file, by the digest of the name that it was compiled
//     as .build-id/ab/cdef             perf's way in: a link to the next folder PATH/abcdef/elf a
//     hard link to the copy, or a file that perf put there
#pragma once

#include "base/build_id.h"

#define CACHE_OWN_FOLDER "hotloop"

// The caller frees each path.

// The cache's folder; NULL without a home.
char *build_id_cache_path(void);

// A kept build's "/elf" or "/path", or with "" its folder.
char *cache_build_path(const char *cache, uint64_t checksum, const char *member);

char *cache_source_path(const char *cache, uint64_t checksum, const char *name);

// The "/elf" or "/debug" of perf's entry, or with "" its link.
char *cache_member_path(const char *cache, const struct build_id *id, const char *member);
