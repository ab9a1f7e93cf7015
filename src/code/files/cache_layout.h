// Where things lie in the build-id cache, which hotloop shares with perf.
//
// hotloop/CHECKSUM/ is the folder of one sampled file, named by its fingerprint's content. It has:
//
//     elf, debug, dwp     copies of the file and of its debug files
//     dwo/ID              a split debug file, by the id of its unit
//     paths/SUM           a path that it ran from, written anew by each recording
//     source/SUM          a source file that may be shared
//     private/SUM         a source file from outside the tree that was compiled
//
// SUM is the checksum of the content. perf's way in is .build-id/ab/cdef, a link to the folder
// PATH/abcdef, whose elf is a hard link to the copy or a file that perf put there.
#pragma once

#include "base/build_id.h"

#define CACHE_OWN_FOLDER "hotloop"
#define CACHE_PATHS "paths"
#define CACHE_DWO "dwo"
#define CACHE_SOURCE "source"
#define CACHE_PRIVATE_SOURCE "private"

// The caller frees each path.

// The cache's folder; NULL without a home.
char *build_id_cache_path(void);

// A kept build's "/elf", "/debug" or "/dwp", or with "" its folder.
char *cache_build_path(const char *cache, uint64_t checksum, const char *member);

// A file in one of a kept build's folders.
char *cache_item_path(const char *cache, uint64_t checksum, const char *folder, uint64_t item);

// The "/elf" or "/debug" of perf's entry, or with "" its link.
char *cache_member_path(const char *cache, const struct build_id *id, const char *member);
