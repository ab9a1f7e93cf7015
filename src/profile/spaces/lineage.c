#include "profile/spaces/lineage.h"

#include "base/map.h"

struct relative {
    const struct address_space *key;
    const struct address_space *heir; // the child with the most descendants
    size_t descendants, heirs_descendants, generating_ancestors;
    struct address_space *line; // has what it inherited, if it is an heir itself
};

typedef MAP(struct relative) family;

static void find_heirs(const address_space_list *forked, family *relatives)
{
    for (size_t i = forked->count; i-- > 0;) {
        const struct address_space *child = forked->items[i];
        size_t descendants = map_entry(relatives, child)->descendants;
        struct relative *parent = map_entry(relatives, child->parent);
        parent->descendants += 1 + descendants;
        if (descendants >= parent->heirs_descendants) {
            parent->heir = child;
            parent->heirs_descendants = descendants;
        }
    }
}

static struct address_space *begin_line(const struct address_space *founder)
{
    struct address_space *line = allocate(1, sizeof *line);
    line->parent = founder->parent;
    line->forked_at = founder->forked_at;
    return line;
}

// A line's moments are positions in it, since a fork and what follows it can have the same time.
static void join_line(struct address_space *line, struct address_space *heir)
{
    uint64_t position = line->mappings.count;
    vector_each(mapping, &heir->parent->mappings) {
        if (mapping->since <= heir->forked_at)
            vector_push(&line->mappings, *mapping)->since = position;
    }
    heir->parent = line;
    heir->forked_at = position;
}

struct error *shorten_lineages(const address_space_list *forked, address_space_list *lines)
{
    SCOPED_MAP family relatives = {0};
    find_heirs(forked, &relatives);
    vector_each(child, forked) {
        const struct relative *parent = map_find(&relatives, (*child)->parent);
        struct relative *own = map_find(&relatives, *child);
        bool has_overlays = parent->key->overlays.count;
        own->generating_ancestors = parent->generating_ancestors + has_overlays;
        if (own->generating_ancestors > MAX_GENERATING_ANCESTORS)
            return error_create("has a chain of over %d forks that each generated code, which is "
                                "more than hotloop reads; record a shorter run",
                                MAX_GENERATING_ANCESTORS);
        if (parent->heir != *child || has_overlays)
            continue;
        own->line = parent->line ? parent->line : *vector_push(lines, begin_line(parent->key));
        join_line(own->line, *child);
    }
    vector_each(line, lines)
        address_space_index(*line);
    return NULL;
}
