// What tells apart functions of one name that are known from debug information.
#pragma once

#include "base/string_pool.h"
#include "code/image/debug_info.h"

// Starts with `strings` set and the rest zero.
struct scope_marks {
    struct string_pool *strings;
    MAP(struct {
        struct marked_name {
            const char *name, *mark;
        } key;
        uint32_t count;
    }) given;
};

// A Rust instance's type arguments, as "<u8>", or else where the function is declared, as "a.c:3".
// No two calls for one name give the same: a number is added if need be. `scope` may be NULL.
const char *scope_mark(struct scope_marks *marks, const char *name,
                       const struct debug_scope *scope);

void scope_marks_deinit(struct scope_marks *marks);
