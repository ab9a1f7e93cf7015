// The respects by which a report can divide the cost.
#pragma once

#include "code/image/debug_info.h"
#include "query/frames.h"
#include "query/groups.h"
#include "query/innermost.h"
#include "view/table.h"

// What the keys of one report work from.
struct key_sources {
    const struct profile *profile;
    bool hides_inlining;
    const struct frames *frames; // with totals, keys tell these apart in place of locations
    struct debug_location *debug_locations; // for each location or frame, if a key needs them
    MAP(struct {
        const char *key;
        uint32_t number;
    }) file_numbers;
    struct innermost_functions innermost;
};

void key_sources_deinit(struct key_sources *sources);

static inline uint32_t key_location(const struct key_sources *sources, uint32_t id)
{
    return sources->frames ? sources->frames->frames.items[id].location : id;
}

struct sort_key {
    const char *name, *perf_name; // the second is NULL where they are the same
    enum row_meaning meaning;
    unsigned dimensions; // what the count must have told apart

    // Equal for the locations, or if it has dimensions the contexts, that belong in one row.
    uint64_t (*identity)(struct key_sources *sources, uint32_t id);
    void (*columns)(struct table *table, struct key_sources *sources, uint32_t id);
};

extern const struct sort_key symbol_key;

typedef VECTOR(const struct sort_key *) sort_key_list;

// Appends the named key, unless it is there already.
MUST_CHECK struct error *sort_keys_add(sort_key_list *keys, const char *name);

// Does ahead, for all these rows at once, what adding their cells would do one by one.
void sort_keys_prepare(const sort_key_list *keys, struct key_sources *sources,
                       const struct group *groups, size_t count);

unsigned sort_keys_dimensions(const sort_key_list *keys);

// That of the finest.
enum row_meaning sort_keys_meaning(const sort_key_list *keys);

// The caller frees the facet's values.
struct facet sort_key_facet(const struct sort_key *key, struct key_sources *sources);
