// Lining up two sequences so that as many items as possible meet their equals, as diff does.
#pragma once

#include "base/common.h"

// For each item of `old` its equal in `new`, or NO_ID; partners ascend. Free it. Where the two
// differ in more than a few thousand items, only their common start and end are paired.
uint32_t *align_sequences(const uint64_t *old, size_t old_count, const uint64_t *new,
                          size_t new_count);
