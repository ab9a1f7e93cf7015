// Writing to the build-id cache, whose layout is in code/files/cache_layout.h. Files appear whole
// or not at all, and only their owner can read them. Each function gives false and errno if it
// cannot.
#pragma once

#include "code/files/cache_layout.h"
#include "code/files/fingerprint.h"

// Root may be given a user's cache, as by `sudo -E`, and must leave it theirs. So until the
// variable leaves scope, this thread uses files as the cache's owner.
#define SCOPED_CACHE_OWNER(cache)                                                                  \
    SCOPED(cache_leave) __attribute__((unused)) bool as_owner = cache_enter(cache)
bool cache_enter(const char *cache);
void cache_leave(const bool *has_entered);

// Copies to `path` and sets the copy's time. A hard link would change with its original.
bool cache_copy(struct elf_extent from, struct timespec modified, const char *path);

bool cache_write(struct bytes content, const char *path);

// Makes the folder and the link by which perf finds the binary that ran at `path`.
bool cache_add_perf_entry(const char *cache, const struct build_id *id, const char *path);
