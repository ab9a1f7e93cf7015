#include "code/flow/likely_entry.h"

#include "code/image/generated.h"

// The outermost loop in which the saved code begins, unless that is where the function begins.
static uint32_t loop_at_cut(const struct flow_graph *flow, const struct loop_forest *forest,
                            const struct image *image)
{
    const struct compilation *saved = image_compilation(image, flow->instructions.items->address);
    if (!saved || saved->form != FORM_PIECES ||
        (saved->name_length && saved->pieces->start == saved->start))
        return NO_ID;
    uint32_t first = flow_instruction_at(flow, saved->pieces->start);
    uint32_t loop = first == NO_ID ? NO_ID : loop_of_instruction(forest, flow, first);
    while (loop != NO_ID && forest->loops.items[loop].parent != NO_ID)
        loop = forest->loops.items[loop].parent;
    return loop;
}

// Goes back from the returns. Other ways out, to give up on optimised code, leave from any depth.
uint32_t likely_entry_block(const struct flow_graph *flow, const struct digraph *graph,
                            const struct loop_forest *forest, const struct image *image)
{
    uint32_t loop = image ? loop_at_cut(flow, forest, image) : NO_ID;
    if (loop == NO_ID || !forest->loops.items[loop].inner_count)
        return NO_ID;
    SCOPED_MAP MAP(struct { uint32_t key; }) returning = {0};
    vector_each(block, &flow->blocks) {
        if (flow->instructions.items[flow_block_last(block)].flow == FLOW_RETURN)
            map_entry(&returning, vector_index(&flow->blocks, block));
    }
    for (size_t next = 0; next < returning.count; next++) {
        uint32_t node = returning.items[next].key;
        if (node < flow->blocks.count && loop_contains(forest, loop, forest->innermost[node]))
            return node;
        each_neighbour(from, &graph->predecessors, node)
            map_entry(&returning, *from);
    }
    return NO_ID;
}
