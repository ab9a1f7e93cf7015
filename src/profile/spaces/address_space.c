#include "profile/spaces/address_space.h"

#include "base/sort.h"

// The tree is implicit: with n ranges, range r is node n + r and the parent of node i is i / 2.
struct leaves {
    uint32_t first, end;
};

// Fills in the bounds, and gives each mapping's ranges.
static struct leaves *find_bounds(struct address_space *space)
{
    size_t count = space->mappings.count;
    SCOPED_FREE struct sort_item *ends = reallocate(NULL, 2 * count, sizeof *ends);
    for (uint32_t i = 0; i < count; i++) {
        ends[2 * i] = (struct sort_item){space->mappings.items[i].start, 2 * i};
        ends[2 * i + 1] = (struct sort_item){space->mappings.items[i].end, 2 * i + 1};
    }
    sort_by_key(ends, 2 * count);

    struct leaves *leaves = allocate(count, sizeof *leaves);
    for (size_t i = 0; i < 2 * count; i++) {
        if (i == 0 || ends[i].key != ends[i - 1].key)
            vector_push(&space->bounds, ends[i].key);
        struct leaves *own = &leaves[ends[i].index / 2];
        *(ends[i].index % 2 ? &own->end : &own->first) = space->bounds.count - 1;
    }
    return leaves;
}

// Lists the fewest nodes that make up some ranges, and gives their number.
static size_t cover(const struct address_space *space, struct leaves leaves, uint32_t nodes[64])
{
    size_t count = 0, ranges = space->bounds.count;
    for (size_t low = ranges + leaves.first, high = ranges + leaves.end; low < high;
         low /= 2, high /= 2) {
        if (low % 2)
            nodes[count++] = low++;
        if (high % 2)
            nodes[count++] = --high;
    }
    return count;
}

static bool is_flat(const struct address_space *space)
{
    for (size_t i = 1; i < space->mappings.count; i++) {
        if (space->mappings.items[i].start < space->mappings.items[i - 1].end)
            return false;
    }
    return true;
}

void address_space_index(struct address_space *space)
{
    if (is_flat(space))
        return;
    SCOPED_FREE struct leaves *leaves = find_bounds(space);
    size_t node_count = 2 * space->bounds.count;
    uint32_t *starts = allocate(node_count + 1, sizeof *starts), nodes[64];

    // Find where each list ends, then fill the lists backwards.
    for (size_t mapping = 0; mapping < space->mappings.count; mapping++) {
        for (size_t i = cover(space, leaves[mapping], nodes); i-- > 0;)
            starts[nodes[i]]++;
    }
    for (size_t node = 1; node <= node_count; node++)
        starts[node] += starts[node - 1];
    space->lists = reallocate(NULL, starts[node_count], sizeof *space->lists);
    for (size_t mapping = space->mappings.count; mapping-- > 0;) {
        for (size_t i = cover(space, leaves[mapping], nodes); i-- > 0;)
            space->lists[--starts[nodes[i]]] = mapping;
    }
    space->list_starts = starts;
}

void address_space_deinit(struct address_space *space)
{
    vector_deinit(&space->mappings);
    vector_deinit(&space->overlays);
    vector_deinit(&space->bounds);
    free(space->list_starts);
    free(space->lists);
}

// The newest of a node's mappings at a moment, or NULL.
static const struct mapping *find_in_node(const struct address_space *space, size_t node,
                                          uint64_t moment, struct validity *validity)
{
    const struct mapping *found = NULL;
    for (uint32_t low = space->list_starts[node], high = space->list_starts[node + 1];
         low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const struct mapping *mapping = &space->mappings.items[space->lists[middle]];
        if (mapping->since <= moment) {
            validity->first_moment = MAXIMUM(validity->first_moment, mapping->since);
            found = mapping;
            low = middle + 1;
        } else {
            validity->last_moment = MINIMUM(validity->last_moment, mapping->since - 1);
            high = middle;
        }
    }
    return found;
}

static const struct mapping *find_in_flat(const struct address_space *space,
                                          runtime_address address, uint64_t moment,
                                          struct validity *validity)
{
    const struct mapping *all = space->mappings.items;
    size_t below = count_up_to(all, space->mappings.count, start, address);
    if (below < space->mappings.count)
        validity->last_address = MINIMUM(validity->last_address, all[below].start - 1);
    const struct mapping *last = below ? &all[below - 1] : NULL;
    if (!last || last->end <= address) {
        validity->first_address = MAXIMUM(validity->first_address, last ? last->end : 0);
        return NULL;
    }
    validity->first_address = MAXIMUM(validity->first_address, last->start);
    validity->last_address = MINIMUM(validity->last_address, last->end - 1);
    if (moment < last->since) {
        validity->last_moment = MINIMUM(validity->last_moment, last->since - 1);
        return NULL;
    }
    validity->first_moment = MAXIMUM(validity->first_moment, last->since);
    return last;
}

static const struct mapping *find_own(const struct address_space *space, runtime_address address,
                                      uint64_t moment, struct validity *validity)
{
    if (!space->bounds.count)
        return find_in_flat(space, address, moment, validity);
    const runtime_address *bounds = space->bounds.items;
    size_t ranges = space->bounds.count;
    size_t below = count_keys_up_to(bounds, ranges, sizeof *bounds, address);
    if (below < ranges)
        validity->last_address = MINIMUM(validity->last_address, bounds[below] - 1);
    if (below == 0)
        return NULL;
    validity->first_address = MAXIMUM(validity->first_address, bounds[below - 1]);

    const struct mapping *newest = NULL;
    for (size_t node = ranges + below - 1; node > 0; node /= 2) {
        const struct mapping *found = find_in_node(space, node, moment, validity);
        if (found && (!newest || found > newest))
            newest = found;
    }
    return newest;
}

const struct mapping *address_space_find(const struct address_space *space, runtime_address address,
                                         uint64_t moment, struct validity *validity)
{
    const struct mapping *found = find_own(space, address, moment, validity);
    if (space->is_snapshot)
        validity->first_moment = validity->last_moment = moment;
    for (; !found && space->parent; space = space->parent) {
        // What a parent maps after the fork does not reach its child.
        struct validity inherited = *validity;
        found = find_own(space->parent, address, space->forked_at, &inherited);
        validity->first_address = inherited.first_address;
        validity->last_address = inherited.last_address;
    }
    return found;
}
