// A hash table that is also a vector: entries stay in the order in which they were added, so an
// entry's index is a dense id and the vector macros can read it. A zeroed map is empty.
//
// An entry is a struct whose first member is `key`. Keys are hashed and compared as bytes, so a
// key with padding does not compile. Everything is inlined, which lets the compiler specialise on
// the key's size.
//
//     SCOPED_MAP MAP(struct { uint64_t key, hits; }) seen = {0};
//     map_entry(&seen, address)->hits++;
#pragma once

#include "base/vector.h"

#include <string.h>

struct map_slot {
    uint32_t hash;
    uint32_t entry; // index plus one; zero when the slot is free
};

struct map_index {
    struct map_slot *slots;
    size_t mask;
};

#define MAP(...)                                                                                   \
    struct {                                                                                       \
        __typeof__(__VA_ARGS__) *items;                                                            \
        size_t count, capacity;                                                                    \
        struct map_index index;                                                                    \
    }

// Any map, for the functions behind the macros.
struct __attribute__((may_alias)) untyped_map {
    char *items;
    size_t count, capacity;
    struct map_index index;
};

void map_deinit(void *map);
#define SCOPED_MAP SCOPED(map_deinit)

// The entry with this key; a new one is zero apart from its key.
#define map_entry(map, ...) MAP_CALL(untyped_map_entry, map, __VA_ARGS__)

// The entry with this key, or NULL.
#define map_find(map, ...) MAP_CALL(untyped_map_find, map, __VA_ARGS__)

// The index of the entry with this key, which is added if it is new.
#define map_intern(map, ...)                                                                       \
    ({                                                                                             \
        __typeof__((map)->items) interned_entry = map_entry(map, __VA_ARGS__);                     \
        vector_index(map, interned_entry);                                                         \
    })

// Adds the key, and says whether it was new.
#define map_add(map, ...)                                                                          \
    ({                                                                                             \
        size_t count_before = (map)->count;                                                        \
        map_intern(map, __VA_ARGS__) == count_before;                                              \
    })

// map_intern for a few dozen keys at once, whose cache misses then overlap.
#define map_intern_all(map, keys, count, ids)                                                      \
    (MAP_CHECK_KEY(map), untyped_map_intern_all((struct untyped_map *)(map), keys, count, ids,     \
                                                sizeof(map)->items->key, sizeof *(map)->items))

// Makes room for `wanted` entries in all.
#define map_reserve(map, wanted)                                                                   \
    untyped_map_reserve((struct untyped_map *)(map), wanted, sizeof *(map)->items)

#define MAP_CALL(function, map, ...)                                                               \
    ({                                                                                             \
        MAP_CHECK_KEY(map);                                                                        \
        __typeof__((map)->items->key) wanted_key = (__VA_ARGS__);                                  \
        (__typeof__((map)->items))function((struct untyped_map *)(map), &wanted_key,               \
                                           sizeof wanted_key, sizeof *(map)->items);               \
    })

// C has no constant expression that tells of padding. So this sets every bit of a key and clears
// its padding, and the optimiser refuses the call that is left if that changed anything. It takes
// gcc.
#if __has_builtin(__builtin_clear_padding) && defined(__OPTIMIZE__)
void map_key_has_padding(void) __attribute__((error("a map's key must have no padding")));

#define MAP_CHECK_KEY(map)                                                                         \
    ({                                                                                             \
        union {                                                                                    \
            __typeof__((map)->items->key) key;                                                     \
            uint8_t bytes[sizeof(map)->items->key];                                                \
        } probe_key;                                                                               \
        memset(&probe_key, 0xff, sizeof probe_key);                                                \
        __builtin_clear_padding(&probe_key.key);                                                   \
        map_check_all_set(probe_key.bytes, sizeof probe_key);                                      \
    })

static ALWAYS_INLINE void map_check_all_set(const uint8_t *bytes, size_t size)
{
    uint8_t all = 0xff;
#pragma GCC unroll 256
    for (size_t i = 0; i < size; i++)
        all &= bytes[i];
    if (__builtin_constant_p(all) && all != 0xff)
        map_key_has_padding();
}
#else
#define MAP_CHECK_KEY(map) ((void)0)
#endif

static inline uint64_t hash_step(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

static ALWAYS_INLINE uint64_t hash_bytes(const void *data, size_t size)
{
    const char *bytes = data;
    uint64_t hash = size, word = 0;
#pragma GCC unroll 4
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_step(hash, word);
    }
    word = 0;
    if (size)
        memcpy(&word, bytes, size);
    return hash_step(hash, word);
}

void untyped_map_reserve(struct untyped_map *map, size_t wanted, size_t entry_size);

// The slot that holds the key, or the free one where it belongs.
static ALWAYS_INLINE struct map_slot *untyped_map_probe(const struct untyped_map *map,
                                                        uint32_t hash, const void *key,
                                                        size_t key_size, size_t entry_size)
{
    for (size_t at = hash;; at++) {
        struct map_slot *slot = &map->index.slots[at & map->index.mask];
        if (!slot->entry ||
            (slot->hash == hash &&
             memcmp(map->items + (slot->entry - 1) * entry_size, key, key_size) == 0))
            return slot;
    }
}

static ALWAYS_INLINE void *untyped_map_find(const struct untyped_map *map, const void *key,
                                            size_t key_size, size_t entry_size)
{
    if (!map->count)
        return NULL;
    uint32_t hash = hash_bytes(key, key_size);
    uint32_t entry = untyped_map_probe(map, hash, key, key_size, entry_size)->entry;
    return entry ? map->items + (entry - 1) * entry_size : NULL;
}

// There must be room for one more.
static ALWAYS_INLINE uint32_t untyped_map_intern(struct untyped_map *map, uint32_t hash,
                                                 const void *key, size_t key_size,
                                                 size_t entry_size)
{
    struct map_slot *slot = untyped_map_probe(map, hash, key, key_size, entry_size);
    if (UNLIKELY(!slot->entry)) {
        char *entry = map->items + map->count++ * entry_size;
        *slot = (struct map_slot){hash, (uint32_t)map->count};
        memset(entry, 0, entry_size);
        memcpy(entry, key, key_size);
    }
    return slot->entry - 1;
}

static ALWAYS_INLINE void *untyped_map_entry(struct untyped_map *map, const void *key,
                                             size_t key_size, size_t entry_size)
{
    if (UNLIKELY(map->count == map->capacity))
        untyped_map_reserve(map, map->count + 1, entry_size);
    uint32_t id = untyped_map_intern(map, hash_bytes(key, key_size), key, key_size, entry_size);
    return map->items + id * entry_size;
}

static ALWAYS_INLINE void untyped_map_intern_all(struct untyped_map *map, const void *keys,
                                                 size_t count, uint32_t *ids, size_t key_size,
                                                 size_t entry_size)
{
    const char *key_bytes = keys;
    uint32_t *hashes = ids;
    untyped_map_reserve(map, map->count + count, entry_size);
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_bytes(key_bytes + i * key_size, key_size);
        __builtin_prefetch(&map->index.slots[hashes[i] & map->index.mask]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t likely = map->index.slots[hashes[i] & map->index.mask].entry;
        __builtin_prefetch(map->items + (likely - (likely > 0)) * entry_size);
    }
    for (size_t i = 0; i < count; i++)
        ids[i] = untyped_map_intern(map, hashes[i], key_bytes + i * key_size, key_size, entry_size);
}
