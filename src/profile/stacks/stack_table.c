#include "profile/stacks/stack_table.h"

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
