#include "base/string_pool.h"

const char *string_pool_add(struct string_pool *pool, const char *text, size_t length)
{
    for (uint64_t key = hash_bytes(text, length);; key++) {
        struct pooled_string *entry = map_entry(&pool->strings, key);
        if (!entry->text) {
            *entry = (struct pooled_string){
                .key = key, .text = arena_copy(&pool->arena, text, length), .length = length};
            return entry->text;
        }
        if (entry->length == length && (!length || memcmp(entry->text, text, length) == 0))
            return entry->text;
    }
}

const char *string_pool_add_string(struct string_pool *pool, const char *text)
{
    return string_pool_add(pool, text, strlen(text));
}

void string_pool_deinit(struct string_pool *pool)
{
    map_deinit(&pool->strings);
    arena_deinit(&pool->arena);
}
