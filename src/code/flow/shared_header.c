#include "code/flow/shared_header.h"

#include "code/flow/loop_test.h"

enum {
    MAX_TEST_DISTANCE = 4 // in dominators, from a latch up to the test that leads to it
};

struct nodes {
    uint32_t *items;
    size_t count, capacity;
};

// Puts first the latches whose tests come last in the source, as an inner loop's do.
static void sort_latches(const struct header_splitter *splitter, uint32_t header,
                         struct latch *latches, size_t count)
{
    struct debug_location tests[MAX_COMPARED_LATCHES];
    for (size_t i = 0; i < count; i++) {
        struct latch latch = latches[i];
        struct debug_location test = {0};
        uint32_t node = latch.node;
        for (unsigned up = 0; up < MAX_TEST_DISTANCE && node != header &&
                              flow_at_end(splitter->flow, node) != FLOW_CONDITIONAL;
             up++)
            node = splitter->graph->dominator[node];
        if (node < splitter->flow->blocks.count)
            test = test_at_end(splitter->flow, splitter->image, node).location;
        size_t slot = i;
        for (; slot > 0; slot--) {
            int order = compare_debug_locations(test, tests[slot - 1]);
            if (order < 0 || (order == 0 && splitter->graph->rank[latch.node] >=
                                                splitter->graph->rank[latches[slot - 1].node]))
                break;
            latches[slot] = latches[slot - 1];
            tests[slot] = tests[slot - 1];
        }
        latches[slot] = latch;
        tests[slot] = test;
    }
}

// Layer n is what latch n adds to the cycle of those before it. Gives the nodes layer by layer.
static struct nodes find_layers(const struct header_splitter *splitter, uint32_t header,
                                const struct latch *latches, size_t count)
{
    struct nodes body = {0};
    splitter->layer[*vector_push(&body, header)] = 0;
    for (size_t layer = 0, next = 1; layer < count; layer++) {
        if (splitter->layer[latches[layer].node] == NO_ID)
            splitter->layer[*vector_push(&body, latches[layer].node)] = layer;
        for (; next < body.count; next++) {
            uint32_t node = body.items[next];
            each_neighbour(from, &splitter->graph->predecessors, node)
                if (splitter->layer[*from] == NO_ID)
                    splitter->layer[*vector_push(&body, *from)] = layer;
        }
    }
    return body;
}

// For each n, the earliest test that leaves layers 0 to n.
static void find_statements(const struct header_splitter *splitter, const struct nodes *body,
                            struct earliest_test *statements, size_t count)
{
    vector_each(node, body) {
        if (flow_at_end(splitter->flow, *node) != FLOW_CONDITIONAL)
            continue;
        uint32_t own = splitter->layer[*node], furthest = own;
        each_neighbour(next, &splitter->graph->successors, *node)
            furthest = MAXIMUM(furthest, splitter->layer[*next]);
        if (furthest == own)
            continue;
        struct loop_test test = test_at_end(splitter->flow, splitter->image, *node);
        for (uint32_t layer = own; layer < furthest && layer < count; layer++)
            consider_test(&statements[layer], test);
    }
}

// A `continue` that skips the loop's own test also makes an inner cycle. Unlike a loop, that holds
// the statements before its test.
//
//     1   while (i < n) {
//     2       tries++;             in the inner cycle, so that is no loop
//     3       if (failed())
//     4           continue;        goes straight to line 2, since i has not changed
//     5       i++;
static bool holds_lines_between(const struct header_splitter *splitter, const struct nodes *body,
                                uint32_t layer, struct debug_location outer,
                                struct debug_location inner)
{
    unsigned strays = 0;
    vector_each(node, body) {
        if (splitter->layer[*node] > layer || *node >= splitter->flow->blocks.count)
            continue;
        const struct flow_block *block = &splitter->flow->blocks.items[*node];
        for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++) {
            struct debug_location location =
                debug_info_location(splitter->image, splitter->flow->instructions.items[i].address);
            if (compare_debug_locations(outer, location) < 0 &&
                compare_debug_locations(location, inner) < 0 && ++strays > MAX_STRAY_INSTRUCTIONS)
                return true;
        }
    }
    return false;
}

void group_latches_by_source(void *context, uint32_t header, struct latch *latches, size_t count)
{
    const struct header_splitter *splitter = context;
    if (count > MAX_COMPARED_LATCHES || header >= splitter->flow->blocks.count)
        return;
    sort_latches(splitter, header, latches, count);
    SCOPED_VECTOR struct nodes body = find_layers(splitter, header, latches, count);
    struct earliest_test statements[MAX_COMPARED_LATCHES] = {0};
    find_statements(splitter, &body, statements, count);

    struct debug_location outer = statements[count - 1].test.location;
    for (size_t layer = count - 1; layer-- > 0;) {
        struct debug_location inner = statements[layer].test.location;
        if (inner.position.line && compare_debug_locations(outer, inner) < 0 &&
            !holds_lines_between(splitter, &body, layer, outer, inner)) {
            latches[layer].closes_cycle = true;
            outer = inner;
        }
    }
    vector_each(node, &body)
        splitter->layer[*node] = NO_ID;
}
