#include "profile/stacks/stack_merge.h"

#include "base/sort.h"
#include "base/workers.h"

enum {
    NODES_PER_WORKER = 16 << 10 // fewer are linked sooner than a thread starts
};

// A table's node with links to its children. Zero is none, since the root is nobody's child.
struct linked_node {
    uint32_t call; // twice its location, and one more for a return address
    uint32_t first_child, next_sibling;
};

struct merging {
    struct stack_share *shares;
    struct linked_node **trees; // for each share
    struct profile *profile;

    // The nodes that are yet to be numbered: siblings in order, above those of their ancestors.
    // A key holds the call and then the share.
    VECTOR(struct sort_item) waiting;
    VECTOR(struct level { uint32_t stack, first, next; }) levels;
};

static void link_children(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct merging *merging = context;
    struct stack_share *share = &merging->shares[task];
    const struct stack_table *table = share->table;
    SCOPED_FREE uint32_t *calls = reallocate(NULL, table->sites.count, sizeof *calls);
    for (size_t site = 0; site < table->sites.count; site++)
        calls[site] = 2 * share->locations[site] + table->sites.items[site].key.is_return;

    share->stacks = allocate(table->nodes.count + 1, sizeof *share->stacks);
    struct linked_node *tree = reallocate(NULL, table->nodes.count + 1, sizeof *tree);
    tree[NO_CALLERS] = (struct linked_node){0};
    for (uint32_t id = 1; id <= table->nodes.count; id++) {
        struct site_node node = table->nodes.items[id - 1];
        tree[id] = (struct linked_node){.call = calls[node.site],
                                        .first_child = 0,
                                        .next_sibling = tree[node.parent].first_child};
        tree[node.parent].first_child = id;
    }
    merging->trees[task] = tree;
}

static void add_children(struct merging *merging, uint32_t share, uint32_t node)
{
    const struct linked_node *tree = merging->trees[share];
    for (uint32_t child = tree[node].first_child; child; child = tree[child].next_sibling)
        vector_push(&merging->waiting,
                    (struct sort_item){(uint64_t)tree[child].call << 32 | share, child});
}

static void begin_level(struct merging *merging, uint32_t stack, uint32_t first)
{
    if (merging->waiting.count - first > 1)
        sort_by_key(merging->waiting.items + first, merging->waiting.count - first);
    vector_push(&merging->levels, (struct level){.stack = stack, .first = first, .next = first});
}

// Siblings that make one call become one stack, with all their children.
static void number_next(struct merging *merging, struct level *level)
{
    uint32_t stack = merging->profile->stacks.count, end = merging->waiting.count;
    uint32_t call = merging->waiting.items[level->next].key >> 32;
    vector_push(
        &merging->profile->stacks,
        (struct stack){.parent = level->stack, .location = call / 2, .is_return = call % 2});
    for (; level->next < end && merging->waiting.items[level->next].key >> 32 == call;
         level->next++) {
        struct sort_item node = merging->waiting.items[level->next];
        merging->shares[(uint32_t)node.key].stacks[node.index] = stack;
        add_children(merging, (uint32_t)node.key, node.index);
    }
    begin_level(merging, stack, end);
}

static void number_depth_first(struct merging *merging, size_t share_count)
{
    struct profile *profile = merging->profile;
    vector_push(&profile->stacks, (struct stack){NO_ID, NO_ID});
    for (uint32_t share = 0; share < share_count; share++)
        add_children(merging, share, NO_CALLERS);
    begin_level(merging, NO_CALLERS, 0);
    while (merging->levels.count) {
        struct level *level = vector_last(&merging->levels);
        if (level->next < merging->waiting.count) {
            number_next(merging, level);
        } else {
            profile->stacks.items[level->stack].end = profile->stacks.count;
            merging->waiting.count = level->first;
            merging->levels.count--;
        }
    }
}

void stack_tables_merge(struct stack_share *shares, size_t count, struct profile *profile)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += shares[i].table->nodes.count;
    SCOPED_FREE struct linked_node **trees = allocate(count, sizeof *trees);
    struct merging merging = {.shares = shares, .trees = trees, .profile = profile};
    workers_run(MINIMUM(profile->jobs, 1 + total / NODES_PER_WORKER), count, link_children,
                &merging);
    vector_reserve(&profile->stacks, total + 1);
    number_depth_first(&merging, count);
    for (size_t i = 0; i < count; i++)
        free(trees[i]);
    vector_deinit(&merging.waiting);
    vector_deinit(&merging.levels);
}
