#include "profile/stack_table.h"

// Most nodes are made straight after their parent. Those are found there, without the cache miss of
// a hash table.
uint32_t stack_table_node(struct stack_table *table, struct site_node wanted)
{
    if (wanted.parent < table->nodes.count) {
        struct site_node next = table->nodes.items[wanted.parent];
        if (next.parent == wanted.parent && next.site == wanted.site)
            return wanted.parent + 1;
        uint32_t *node = &map_entry(&table->later_children, wanted)->node;
        if (*node)
            return *node;
        *node = table->nodes.count + 1;
    }
    vector_push(&table->nodes, wanted);
    return table->nodes.count;
}

uint32_t stack_table_add(struct stack_table *table, const uint32_t *sites, size_t count)
{
    // Samples that follow each other mostly share their outer frames.
    size_t depth = 0, shared = MINIMUM(count, table->last.count);
    while (depth < shared && table->last.items[depth].site == sites[count - 1 - depth])
        depth++;
    uint32_t node = depth ? table->last.items[depth - 1].node : NO_CALLERS;
    if (depth == count)
        return node;
    vector_reserve(&table->last, count);
    for (; depth < count; depth++) {
        uint32_t site = sites[count - 1 - depth];
        node = stack_table_call(table, node, site);
        table->last.items[depth] = (struct last_frame){site, node};
    }
    table->last.count = count;
    return node;
}

void stack_table_deinit(struct stack_table *table)
{
    map_deinit(&table->sites);
    vector_deinit(&table->nodes);
    map_deinit(&table->later_children);
    vector_deinit(&table->last);
}

// All tables' nodes in one forest, in which siblings are listed in order of location.
struct branch {
    uint32_t location, first_child, next_sibling;
    uint32_t *stack; // where to say what it became
};

static uint32_t merge_lists(struct branch *branches, uint32_t a, uint32_t b)
{
    uint32_t first = NO_ID, *link = &first;
    while (a != NO_ID && b != NO_ID) {
        uint32_t *lesser = branches[a].location <= branches[b].location ? &a : &b;
        *link = *lesser;
        link = &branches[*lesser].next_sibling;
        *lesser = *link;
    }
    *link = a != NO_ID ? a : b;
    return first;
}

// Puts a table's nodes at `first` and after. Linking them from the last location to the first
// leaves each list in order.
static void plant(struct branch *branches, uint32_t first, struct stack_share *share,
                  size_t location_count)
{
    const struct stack_table *table = share->table;
    share->stacks = allocate(table->nodes.count + 1, sizeof *share->stacks);
    SCOPED_FREE uint32_t *at_location = allocate(location_count, sizeof *at_location);
    branches[first] = (struct branch){NO_ID, NO_ID, NO_ID};
    for (uint32_t node = 1; node <= table->nodes.count; node++) {
        uint32_t location = share->locations[table->nodes.items[node - 1].site];
        branches[first + node] =
            (struct branch){location, NO_ID, at_location[location], &share->stacks[node]};
        at_location[location] = node;
    }
    for (size_t location = location_count; location-- > 0;) {
        for (uint32_t node = at_location[location], next; node; node = next) {
            struct branch *parent = &branches[first + table->nodes.items[node - 1].parent];
            next = branches[first + node].next_sibling;
            branches[first + node].next_sibling = parent->first_child;
            parent->first_child = first + node;
        }
    }
}

// Numbers the nodes depth first. Siblings at one location become one node with all their children.
static void number(struct branch *branches, uint32_t outermost, struct profile *profile)
{
    SCOPED_VECTOR VECTOR(struct level { uint32_t stack, next; }) levels = {0};
    vector_push(&levels, (struct level){NO_CALLERS, outermost});
    while (levels.count) {
        struct level *level = vector_last(&levels);
        if (level->next == NO_ID) {
            profile->stacks.items[level->stack].end = profile->stacks.count;
            levels.count--;
            continue;
        }
        uint32_t location = branches[level->next].location;
        struct level inner = {profile->stacks.count, NO_ID};
        vector_push(&profile->stacks, (struct stack){level->stack, location});
        for (; level->next != NO_ID && branches[level->next].location == location;
             level->next = branches[level->next].next_sibling) {
            *branches[level->next].stack = inner.stack;
            inner.next = merge_lists(branches, inner.next, branches[level->next].first_child);
        }
        vector_push(&levels, inner);
    }
}

void stack_tables_merge(struct stack_share *shares, size_t count, struct profile *profile)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += shares[i].table->nodes.count + 1;
    SCOPED_FREE struct branch *branches = reallocate(NULL, total, sizeof *branches);
    uint32_t outermost = NO_ID;
    for (uint32_t i = 0, first = 0; i < count; first += shares[i++].table->nodes.count + 1) {
        plant(branches, first, &shares[i], profile->locations.count);
        outermost = merge_lists(branches, outermost, branches[first].first_child);
    }
    vector_reserve(&profile->stacks, total + 1);
    vector_push(&profile->stacks, (struct stack){NO_ID, NO_ID});
    number(branches, outermost, profile);
}
