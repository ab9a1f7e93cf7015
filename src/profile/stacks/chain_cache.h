// What recent chains of return addresses came to. A program has far fewer chains than samples, and
// comparing one is much quicker than following it. A zeroed cache is empty.
#pragma once

#include "base/buffer.h"
#include "profile/spaces/address_space.h"

// All that decides where a chain leads, apart from the moment.
struct chain {
    struct bytes returns;
    const struct address_space *space;
    bool is_at_limit;
};

struct chain_outcome {
    uint64_t first_moment, last_moment; // when it holds
    uint32_t stack;                     // a node, which includes the site of any cut
    uint32_t first_site;                // NO_ID if already the first address leads nowhere
    bool is_proven;                     // it reaches start-up code
    uint8_t ending;                     // what came after its last site
};

struct chain_cache {
    struct cached_chain *chains;
    struct buffer returns;
};

// Lasts until the next call. That of a new chain holds at no moment, and is the caller's to fill.
struct chain_outcome *chain_cache_entry(struct chain_cache *cache, const struct chain *chain);

void chain_cache_deinit(struct chain_cache *cache);
