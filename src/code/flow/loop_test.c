#include "code/flow/loop_test.h"

#include "code/files/source_paths.h"

uint32_t shared_place_depth(struct debug_location a, struct debug_location b)
{
    uint32_t depth = MINIMUM(place_depth(a), place_depth(b));
    for (a = place_seen_from(a, depth), b = place_seen_from(b, depth);
         depth > 0 && a.scope != b.scope; depth--) {
        a = place_caller(a);
        b = place_caller(b);
    }
    return depth;
}

int compare_places(struct debug_location a, struct debug_location b)
{
    if (!a.position.line || !b.position.line)
        return COMPARE(!a.position.line, !b.position.line);
    uint32_t depth = shared_place_depth(a, b);
    struct source_position first = place_seen_from(a, depth).position,
                           second = place_seen_from(b, depth).position;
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
    for (uint32_t i = 0; i < MINIMUM(block->instruction_count, 2) && !test.place.position.line;
         i++) {
        test.address = graph->instructions.items[flow_block_last(block) - i].address;
        test.place = debug_info_place(image, test.address);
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
    if (!test.place.position.line)
        return;
    if (!earliest->test.place.position.line)
        *earliest = (struct earliest_test){test, place_depth(test.place)};
    earliest->depth =
        shared_place_depth(place_seen_from(earliest->test.place, earliest->depth), test.place);
    if (compare_places(test.place, earliest->test.place) < 0)
        earliest->test = test;
}
