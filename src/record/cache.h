// Writing to perf's build-id cache, in which CACHE/.build-id/ab/cdef is a link to the folder
// CACHE/PATH/abcdef.
#pragma once

#include "base/build_id.h"

// The path of a build's "/elf" or "/debug", or with "" of its link. Free it.
char *cache_member_path(const char *cache, const struct build_id *id, const char *member);

// Makes the folder and the link for the binary that ran at `path`, unless its build has them.
void cache_add_entry(const char *cache, const struct build_id *id, const char *path);

// Links an open file to `path`, or failing that may copy it. Closes the file once it is there.
bool cache_keep(int *file, const char *path, bool may_copy);
