// One copy of each distinct string, so that pooled strings are equal when their pointers are and
// can stand in a map's key. A zeroed pool is empty; one thread uses it at a time.
#pragma once

#include "base/arena.h"
#include "base/map.h"

struct pooled_string {
    uint64_t key; // its hash, or on a collision the next free number
    const char *text;
    size_t length;
};

struct string_pool {
    MAP(struct pooled_string) strings;
    struct arena arena;
};

const char *string_pool_add(struct string_pool *pool, const char *text, size_t length);
const char *string_pool_add_string(struct string_pool *pool, const char *text);
void string_pool_deinit(struct string_pool *pool);
