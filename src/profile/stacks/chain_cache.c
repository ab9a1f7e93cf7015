#include "profile/stacks/chain_cache.h"

#include "base/map.h"

enum {
    CACHE_BITS = 12,
    MOST_KEPT_BYTES = 1 << 20
};

struct cached_chain {
    const struct address_space *space;
    uint32_t start, size; // in the cache's `returns`
    uint32_t hash;
    bool is_at_limit;
    struct chain_outcome outcome;
};

// Unlike in hash_bytes, no multiplication waits for the one before.
static uint64_t hash_chain(const struct chain *chain)
{
    uint64_t hash = (uintptr_t)chain->space;
    for (size_t at = 0; at + sizeof hash <= chain->returns.size; at += sizeof hash)
        hash = (hash << 7 | hash >> 57) + load_u64(chain->returns.data + at, false);
    return hash_step(0, hash_step(0, hash));
}

struct chain_outcome *chain_cache_entry(struct chain_cache *cache, const struct chain *chain)
{
    if (UNLIKELY(!cache->chains || cache->returns.count + chain->returns.size > MOST_KEPT_BYTES)) {
        vector_reserve(&cache->returns, MOST_KEPT_BYTES);
        free(cache->chains);
        cache->chains = allocate(1 << CACHE_BITS, sizeof *cache->chains);
        cache->returns.count = 0;
    }
    uint64_t hash = hash_chain(chain);
    struct cached_chain *cached = &cache->chains[hash >> (64 - CACHE_BITS)];
    if (cached->hash != (uint32_t)hash || cached->space != chain->space ||
        cached->size != chain->returns.size || cached->is_at_limit != chain->is_at_limit ||
        memcmp(cache->returns.items + cached->start, chain->returns.data, cached->size) != 0) {
        *cached = (struct cached_chain){.space = chain->space,
                                        .start = cache->returns.count,
                                        .size = chain->returns.size,
                                        .hash = hash,
                                        .is_at_limit = chain->is_at_limit,
                                        .outcome = {.first_moment = UINT64_MAX}};
        buffer_add_bytes(&cache->returns, chain->returns);
    }
    return &cached->outcome;
}

void chain_cache_deinit(struct chain_cache *cache)
{
    free(cache->chains);
    buffer_deinit(&cache->returns);
}
