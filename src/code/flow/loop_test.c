#include "code/flow/loop_test.h"

#include "code/files/source_paths.h"

uint32_t shared_inlining_depth(struct debug_location a, struct debug_location b)
{
    uint32_t depth = MINIMUM(inlining_depth(a), inlining_depth(b));
    for (a = location_seen_from(a, depth), b = location_seen_from(b, depth);
         depth > 0 && a.scope != b.scope; depth--) {
        a = caller_location(a);
        b = caller_location(b);
    }
    return depth;
}

int compare_debug_locations(struct debug_location a, struct debug_location b)
{
    if (!a.position.line || !b.position.line)
        return COMPARE(!a.position.line, !b.position.line);
    uint32_t depth = shared_inlining_depth(a, b);
    struct source_position first = location_seen_from(a, depth).position,
                           second = location_seen_from(b, depth).position;
    if (!first.line || !second.line)
        return COMPARE(!first.line, !second.line);
    // Compilers leave the odd line of an inlined library function outside its scope.
    int order = first.file && second.file && first.file != second.file
                    ? COMPARE(source_is_system(first.file), source_is_system(second.file))
                    : 0;
    return order ? order : COMPARE(first.line, second.line);
}

struct loop_test test_at_end(const struct flow_graph *graph, struct image *image, uint32_t id)
{
    const struct flow_block *block = &graph->blocks.items[id];
    struct loop_test test = {0};
    for (uint32_t i = 0; i < MINIMUM(block->instruction_count, 2) && !test.location.position.line;
         i++) {
        test.address = graph->instructions.items[flow_block_last(block) - i].address;
        test.location = debug_info_location(image, test.address);
    }
    return test;
}

enum flow flow_at_end(const struct flow_graph *graph, uint32_t block)
{
    return block < graph->blocks.count
               ? graph->instructions.items[flow_block_last(&graph->blocks.items[block])].flow
               : FLOW_JUMP;
}

void consider_test(struct earliest_test *earliest, struct loop_test test)
{
    if (!test.location.position.line)
        return;
    if (!earliest->test.location.position.line)
        *earliest = (struct earliest_test){test, inlining_depth(test.location)};
    earliest->depth = shared_inlining_depth(
        location_seen_from(earliest->test.location, earliest->depth), test.location);
    if (compare_debug_locations(test.location, earliest->test.location) < 0)
        earliest->test = test;
}
