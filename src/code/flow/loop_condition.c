#include "code/flow/loop_condition.h"

#include "base/map.h"
#include "code/flow/loop_test.h"

struct condition_search {
    struct loop_conditions *conditions;
    const struct flow_graph *graph;
    const struct loop_forest *forest;
    struct image *image;
};

static bool is_in_body(const struct loop *loop, struct debug_location location)
{
    return location.position.line && compare_debug_locations(location, loop->location) != 0;
}

// Compilers move the odd copy between registers up from the body into the condition.
static bool has_body(const struct condition_search *search, const struct loop *loop, uint32_t id)
{
    const struct flow_block *block = &search->graph->blocks.items[id];
    uint32_t strays = 0;
    for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++) {
        const struct instruction *instruction = &search->graph->instructions.items[i];
        if (instruction->traits & TRAIT_PADDING ||
            !is_in_body(loop, debug_info_location(search->image, instruction->address)))
            continue;
        if (instruction->traits || instruction->flow != FLOW_NEXT ||
            ++strays > MAX_STRAY_INSTRUCTIONS)
            return true;
    }
    return false;
}

// A block is part of the condition if all its code has the loop statement's line, and it cannot
// come after the body within one iteration. False if lines do not tell the two apart.
//
//     1   for (i = 0; i < n && a[i]; i++)      both tests are the condition; `i++` is not
//     2       sum += a[i];
static bool mark_by_lines(const struct condition_search *search, const struct loop *loop,
                          uint32_t id)
{
    const struct flow_graph *graph = search->graph;
    const uint32_t *blocks = search->forest->members.items + loop->blocks.first;
    bool *is_condition = search->conditions->is_condition;
    SCOPED_VECTOR VECTOR(uint32_t) pending = {0};
    for (uint32_t i = 0; loop->location.position.line && i < loop->blocks.count; i++) {
        if (search->forest->innermost[blocks[i]] != id || has_body(search, loop, blocks[i]))
            vector_push(&pending, blocks[i]);
        else
            is_condition[blocks[i]] = !is_latch_of(search->forest, loop, blocks[i]);
    }
    bool is_told = pending.count > 0;
    while (pending.count) {
        const struct flow_block *block = &graph->blocks.items[pending.items[--pending.count]];
        for (uint32_t i = 0; i < block->edge_count; i++) {
            uint32_t next = graph->edges.items[block->first_edge + i].to;
            if (next != loop->header && search->forest->innermost[next] == id &&
                is_condition[next]) {
                is_condition[next] = false;
                vector_push(&pending, next);
            }
        }
    }
    return is_told;
}

// Without lines, the header is taken for the condition unless the loop tests at its bottom.
//
//     top:  cmp; jge out      the condition      top:  add             no condition
//           add; jmp top                               cmp; jl top
static void mark_by_shape(const struct condition_search *search, const struct loop *loop,
                          uint32_t id)
{
    const uint32_t *members = search->forest->members.items;
    bool tests_at_bottom = false;
    for (uint32_t i = 0; i < loop->exits.count; i++)
        tests_at_bottom |= is_latch_of(search->forest, loop, members[loop->exits.first + i]);
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        uint32_t block = members[loop->blocks.first + i];
        if (search->forest->innermost[block] == id)
            search->conditions->is_condition[block] = block == loop->header && !tests_at_bottom;
    }
}

static bool has_code_from(const struct condition_search *search, uint32_t id,
                          struct debug_location statement)
{
    const struct flow_block *block = &search->graph->blocks.items[id];
    for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++) {
        const struct instruction *instruction = &search->graph->instructions.items[i];
        struct debug_location location = debug_info_location(search->image, instruction->address);
        if (!(instruction->traits & TRAIT_PADDING) &&
            compare_debug_locations(location, statement) == 0)
            return true;
    }
    return false;
}

// When the inner loop ends, gcc may step `i` and go straight back to that loop's header:
//
//     for (i = 0; i < n; i++)                   0: …
//         for (j = 0; j + 1 < n - i; j++)          jne 0b
//                                                  sub $1,%edx; …; jg 0b
static void mark_steps_of_parent(const struct condition_search *search, const struct loop *loop)
{
    const uint32_t *latches = search->forest->members.items + loop->latches.first;
    if (loop->parent == NO_ID || loop->latches.count != 2)
        return;
    struct debug_location parent = search->forest->loops.items[loop->parent].location;
    uint32_t first = MINIMUM(latches[0], latches[1]), second = MAXIMUM(latches[0], latches[1]);
    struct debug_location test = test_at_end(search->graph, search->image, first).location;
    search->conditions->steps_parent[second] = second == first + 1 && parent.position.line &&
                                               compare_debug_locations(test, loop->location) == 0 &&
                                               has_code_from(search, second, parent) &&
                                               !has_code_from(search, first, parent);
}

struct test_line {
    const struct debug_scope *scope;
    uint64_t line;
};

static void find_peeled(const struct condition_search *search)
{
    const struct loop_forest *forest = search->forest;
    SCOPED_MAP MAP(struct {
        struct test_line key;
        uint32_t loop;
        bool is_seen, is_copied;
    }) tests = {0};
    for (uint32_t block = 0; block < search->graph->blocks.count; block++) {
        if (flow_at_end(search->graph, block) != FLOW_CONDITIONAL)
            continue;
        struct debug_location location = test_at_end(search->graph, search->image, block).location;
        __auto_type test =
            map_entry(&tests, (struct test_line){location.scope, location.position.line});
        test->is_copied |= test->is_seen && test->loop != forest->innermost[block];
        test->is_seen = true;
        test->loop = forest->innermost[block];
    }
    vector_each(loop, &forest->loops) {
        for (uint32_t i = 0; i < loop->exits.count; i++) {
            struct debug_location location =
                test_at_end(search->graph, search->image,
                            forest->members.items[loop->exits.first + i])
                    .location;
            if (is_in_body(loop, location) &&
                map_entry(&tests, (struct test_line){location.scope, location.position.line})
                    ->is_copied)
                search->conditions->is_peeled[vector_index(&forest->loops, loop)] = true;
        }
    }
}

void loop_conditions_init(struct loop_conditions *conditions, const struct flow_graph *graph,
                          const struct loop_forest *forest, struct image *image)
{
    *conditions =
        (struct loop_conditions){.is_condition = allocate(graph->blocks.count, sizeof(bool)),
                                 .steps_parent = allocate(graph->blocks.count, sizeof(bool)),
                                 .is_told = allocate(forest->loops.count, sizeof(bool)),
                                 .is_peeled = allocate(forest->loops.count, sizeof(bool))};
    struct condition_search search = {
        .conditions = conditions, .graph = graph, .forest = forest, .image = image};
    vector_each(loop, &forest->loops) {
        uint32_t id = vector_index(&forest->loops, loop);
        conditions->is_told[id] = mark_by_lines(&search, loop, id);
        if (!conditions->is_told[id])
            mark_by_shape(&search, loop, id);
        mark_steps_of_parent(&search, loop);
    }
    if (forest->loops.count)
        find_peeled(&search);
}

void loop_conditions_deinit(struct loop_conditions *conditions)
{
    free(conditions->is_condition);
    free(conditions->steps_parent);
    free(conditions->is_told);
    free(conditions->is_peeled);
}
