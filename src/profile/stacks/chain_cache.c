#include "profile/stacks/chain_cache.h"

#include "base/map.h"

enum {
    WORD = 8,
    CACHE_BITS = 14
};

struct cached_chain {
    chain_fingerprint fingerprint;
    struct chain_outcome outcome;
};

static void add_random_words(struct chain_cache *cache, size_t count)
{
    while (cache->random_words.count < count) {
        uint64_t word = cache->random_words.count + 1;
        for (int round = 0; round < 4; round++)
            word = hash_step(0, word);
        vector_push(&cache->random_words, word);
    }
}

static ALWAYS_INLINE chain_fingerprint product(const uint64_t *random, uint64_t a, uint64_t b)
{
    return (chain_fingerprint)(a + random[0]) * (b + random[1]);
}

// This is UMAC's hash NH, in which two chains agree with a chance of 2^-64. Keeping the chains in
// order to compare them would take ten times the room.
static chain_fingerprint fingerprint_of(struct chain_cache *cache, const struct chain *chain)
{
    size_t count = chain->returns.size / WORD;
    add_random_words(cache, count + 3);
    const uint64_t *random = cache->random_words.items;
    const uint8_t *at = chain->returns.data;
    chain_fingerprint sum = product(random, (uintptr_t)chain->space,
                                    count << 2 | chain->is_unwound << 1 | chain->is_at_limit);
    for (; count >= 2; count -= 2, at += 2 * WORD)
        sum += product(random += 2, load_u64(at, false), load_u64(at + WORD, false));
    return count ? sum + product(random + 2, load_u64(at, false), 0) : sum;
}

static struct cached_chain *slot_of(struct chain_cache *cache, chain_fingerprint fingerprint)
{
    if (UNLIKELY(!cache->chains))
        cache->chains = allocate(1 << CACHE_BITS, sizeof *cache->chains);
    return &cache->chains[(uint64_t)(fingerprint >> 64 ^ fingerprint) >> (64 - CACHE_BITS)];
}

void chain_cache_expect(struct chain_cache *cache, struct expected_chain *expected)
{
    expected->fingerprint = fingerprint_of(cache, &expected->chain);
    const struct cached_chain *cached = slot_of(cache, expected->fingerprint);
    __builtin_prefetch(cached);
    __builtin_prefetch(&cached->outcome.ending);
}

static bool is_expected(const struct expected_chain *expected, const struct chain *chain)
{
    return expected && chain->returns.size && expected->chain.returns.size == chain->returns.size &&
           expected->chain.returns.data == chain->returns.data &&
           expected->chain.space == chain->space &&
           expected->chain.is_at_limit == chain->is_at_limit &&
           expected->chain.is_unwound == chain->is_unwound;
}

struct chain_outcome *chain_cache_entry(struct chain_cache *cache, const struct chain *chain)
{
    chain_fingerprint fingerprint = is_expected(cache->expected, chain)
                                        ? cache->expected->fingerprint
                                        : fingerprint_of(cache, chain);
    struct cached_chain *cached = slot_of(cache, fingerprint);
    if (cached->fingerprint != fingerprint) {
        cached->fingerprint = fingerprint;
        chain_outcome_hold_never(&cached->outcome);
    }
    return &cached->outcome;
}

void chain_cache_deinit(struct chain_cache *cache)
{
    free(cache->chains);
    vector_deinit(&cache->random_words);
}
