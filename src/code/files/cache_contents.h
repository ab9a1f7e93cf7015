// What the build-id cache holds, whoever put it there, and how to take it out.
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/error.h"
#include "base/map.h"

#include <sys/stat.h>

// A build that ran from several paths is listed once for each.
struct cached_build {
    const char *path;  // where it ran
    const char *label; // the file that says so; or NULL
    struct build_id build_id;
    const char *folder;                  // hotloop's; or NULL
    const char *perf_folder, *perf_link; // perf's entry; or NULL
    uint64_t bytes;                      // that removing it would free
    uint64_t source_count;
    time_t recorded;    // when a recording last needed it; of perf's, when it was added
    struct stat status; // of hotloop's copy
    bool is_only_path;  // it stands for no files, which go with another row or are to stay
};

// A zeroed one is empty.
struct cache_contents {
    const char *cache;
    VECTOR(struct cached_build) builds; // the last recorded first
    MAP(struct {
        const char *key;
        uint64_t count;
    }) path_counts; // by a build's `folder`
    struct arena arena;
};

// A cache that does not exist is empty.
MUST_CHECK struct error *cache_contents_read(struct cache_contents *contents);
void cache_contents_deinit(struct cache_contents *contents);

// Whether `word` is the build's path, its file name, a folder above it, or the start of its
// build-id.
bool cached_build_matches(const struct cached_build *build, const char *word);

// After rows were dropped: a build's files go with its first row, and only if it has all its rows.
void cache_contents_settle(struct cache_contents *contents);

MUST_CHECK struct error *cached_build_remove(const struct cache_contents *contents,
                                             const struct cached_build *build);
