// What recent chains of return addresses came to. A program has far fewer chains than samples, and
// recognising one is much quicker than following it. A zeroed cache is empty.
#pragma once

#include "base/bytes.h"
#include "base/vector.h"
#include "profile/spaces/address_space.h"

// All that decides where a chain leads, apart from the moment.
struct chain {
    struct bytes returns;
    const struct address_space *space;
    bool is_at_limit;
    bool is_unwound; // as in format/unwound_chain.h; its outcome is only a stack
};

typedef unsigned __int128 chain_fingerprint;

// Spares reading a chain twice. It holds while the chain's bytes do.
struct expected_chain {
    struct chain chain; // without returns if none is expected
    chain_fingerprint fingerprint;
};

struct chain_outcome {
    uint64_t first_moment, last_moment; // when it holds
    uint32_t stack;                     // a node, which includes the site of any cut
    uint32_t first_site;                // NO_ID if already the first address leads nowhere
    bool is_proven;                     // it reaches start-up code
    uint8_t ending;                     // what came after its last site
};

static inline bool chain_outcome_holds(const struct chain_outcome *outcome, uint64_t moment)
{
    return moment >= outcome->first_moment && moment <= outcome->last_moment;
}

static inline void chain_outcome_narrow(struct chain_outcome *outcome, uint64_t first_moment,
                                        uint64_t last_moment)
{
    outcome->first_moment = MAXIMUM(outcome->first_moment, first_moment);
    outcome->last_moment = MINIMUM(outcome->last_moment, last_moment);
}

static inline void chain_outcome_hold_never(struct chain_outcome *outcome)
{
    chain_outcome_narrow(outcome, UINT64_MAX, 0);
}

struct chain_cache {
    struct cached_chain *chains;
    VECTOR(uint64_t) random_words;
    const struct expected_chain *expected; // of the sample at hand, or NULL
};

// Starts to fetch the chain's entry, and fills in its fingerprint.
void chain_cache_expect(struct chain_cache *cache, struct expected_chain *expected);

// Lasts until the next call. That of a new chain holds at no moment, and is the caller's to fill.
struct chain_outcome *chain_cache_entry(struct chain_cache *cache, const struct chain *chain);

void chain_cache_deinit(struct chain_cache *cache);
