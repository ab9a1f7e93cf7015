// Many small allocations that end together. A zeroed arena is empty; one thread uses it at a time.
#pragma once

#include "base/common.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left;
};

// Zeroed, and aligned to 8 bytes.
void *arena_allocate(struct arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));

// Copies `length` bytes and ends them with a NUL.
char *arena_copy(struct arena *arena, const void *text, size_t length);
char *arena_string(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

// Makes what was allocated from `other` last as long as `arena`, and leaves `other` empty.
void arena_adopt(struct arena *arena, struct arena *other);

void arena_deinit(struct arena *arena);
