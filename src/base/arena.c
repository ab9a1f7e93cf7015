#include "base/arena.h"

#include "base/memory.h"

#include <string.h>

enum {
    FIRST_BLOCK_SIZE = 1 << 10,
    LARGEST_BLOCK_SIZE = 1 << 20
};

struct arena_block {
    struct arena_block *previous;
    size_t size;
    uint64_t space[];
};

static void add_block(struct arena *arena, size_t needed)
{
    size_t size = arena->blocks ? arena->blocks->size * 2 : FIRST_BLOCK_SIZE;
    size = MAXIMUM(MINIMUM(size, LARGEST_BLOCK_SIZE), needed);
    struct arena_block *block = allocate(1, saturating_add(sizeof *block, size));
    *block = (struct arena_block){arena->blocks, size};
    *arena = (struct arena){.blocks = block, .next = (char *)block->space, .left = size};
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    size_t needed = 0;
    if (__builtin_mul_overflow(count, size, &needed))
        needed = SIZE_MAX;
    needed = saturating_add(needed, 7) & ~(size_t)7;
    if (!arena->blocks || needed > arena->left)
        add_block(arena, needed);
    void *start = arena->next;
    arena->next += needed;
    arena->left -= needed;
    return start;
}

char *arena_copy(struct arena *arena, const void *text, size_t length)
{
    char *copy = arena_allocate(arena, length + 1, 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_string(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    return arena_string(arena, text);
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    if (!other->blocks)
        return;
    struct arena_block *oldest = other->blocks;
    while (oldest->previous)
        oldest = oldest->previous;
    oldest->previous = arena->blocks;
    *arena = *other;
    *other = (struct arena){0};
}

void arena_deinit(struct arena *arena)
{
    for (struct arena_block *block = arena->blocks, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    *arena = (struct arena){0};
}
