#include "code/flow/loop_condition.h"

#include "base/map.h"
#include "code/flow/loop_test.h"

struct survey {
    struct loop_conditions *conditions;
    const struct flow_graph *graph;
    const struct loop_forest *forest;
    struct image *image;
};

static bool is_in_body(const struct loop *loop, struct debug_location place)
{
    return place.position.line && compare_places(place, loop->place) != 0;
}

// Compilers move the odd copy between registers up from the body into the condition.
static bool has_body(const struct survey *survey, const struct loop *loop, uint32_t id)
{
    const struct flow_block *block = &survey->graph->blocks.items[id];
    uint32_t strays = 0;
    for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++) {
        const struct instruction *instruction = &survey->graph->instructions.items[i];
        if (instruction->traits & TRAIT_PADDING ||
            !is_in_body(loop, debug_info_place(survey->image, instruction->address)))
            continue;
        if (instruction->traits || instruction->flow != FLOW_NEXT ||
            ++strays > MAX_STRAY_INSTRUCTIONS)
            return true;
    }
    return false;
}

// The condition is what remains of the loop statement's blocks without all that the body leads to
// within one pass. False if lines do not tell the two apart.
static bool mark_by_lines(const struct survey *survey, const struct loop *loop, uint32_t id)
{
    const struct flow_graph *graph = survey->graph;
    const uint32_t *blocks = survey->forest->members.items + loop->blocks.first;
    bool *is_condition = survey->conditions->is_condition;
    SCOPED_VECTOR VECTOR(uint32_t) pending = {0};
    for (uint32_t i = 0; loop->place.position.line && i < loop->blocks.count; i++) {
        if (survey->forest->innermost[blocks[i]] != id || has_body(survey, loop, blocks[i]))
            vector_push(&pending, blocks[i]);
        else
            is_condition[blocks[i]] = !is_latch_of(survey->forest, loop, blocks[i]);
    }
    bool is_told = pending.count > 0;
    while (pending.count) {
        const struct flow_block *block = &graph->blocks.items[pending.items[--pending.count]];
        for (uint32_t i = 0; i < block->edge_count; i++) {
            uint32_t next = graph->edges.items[block->first_edge + i].to;
            if (next != loop->header && survey->forest->innermost[next] == id &&
                is_condition[next]) {
                is_condition[next] = false;
                vector_push(&pending, next);
            }
        }
    }
    return is_told;
}

// Without lines, the header is taken for the condition unless the loop tests at its bottom.
static void mark_by_shape(const struct survey *survey, const struct loop *loop, uint32_t id)
{
    const uint32_t *members = survey->forest->members.items;
    bool tests_at_bottom = false;
    for (uint32_t i = 0; i < loop->exits.count; i++)
        tests_at_bottom |= is_latch_of(survey->forest, loop, members[loop->exits.first + i]);
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        uint32_t block = members[loop->blocks.first + i];
        if (survey->forest->innermost[block] == id)
            survey->conditions->is_condition[block] = block == loop->header && !tests_at_bottom;
    }
}

struct test_line {
    const struct debug_scope *scope;
    uint64_t line;
};

static void find_peeled(const struct survey *survey)
{
    const struct loop_forest *forest = survey->forest;
    SCOPED_MAP MAP(struct {
        struct test_line key;
        uint32_t loop;
        bool is_seen, is_copied;
    }) tests = {0};
    for (uint32_t block = 0; block < survey->graph->blocks.count; block++) {
        if (flow_at_end(survey->graph, block) != FLOW_CONDITIONAL)
            continue;
        struct debug_location place = test_at_end(survey->graph, survey->image, block).place;
        __auto_type test = map_entry(&tests, (struct test_line){place.scope, place.position.line});
        test->is_copied |= test->is_seen && test->loop != forest->innermost[block];
        test->is_seen = true;
        test->loop = forest->innermost[block];
    }
    vector_each(loop, &forest->loops) {
        for (uint32_t i = 0; i < loop->exits.count; i++) {
            struct debug_location place = test_at_end(survey->graph, survey->image,
                                                      forest->members.items[loop->exits.first + i])
                                              .place;
            if (is_in_body(loop, place) &&
                map_entry(&tests, (struct test_line){place.scope, place.position.line})->is_copied)
                survey->conditions->is_peeled[vector_index(&forest->loops, loop)] = true;
        }
    }
}

void loop_conditions_init(struct loop_conditions *conditions, const struct flow_graph *graph,
                          const struct loop_forest *forest, struct image *image)
{
    *conditions = (struct loop_conditions){allocate(graph->blocks.count, sizeof(bool)),
                                           allocate(forest->loops.count, sizeof(bool)),
                                           allocate(forest->loops.count, sizeof(bool))};
    struct survey survey = {conditions, graph, forest, image};
    vector_each(loop, &forest->loops) {
        uint32_t id = vector_index(&forest->loops, loop);
        conditions->is_told[id] = mark_by_lines(&survey, loop, id);
        if (!conditions->is_told[id])
            mark_by_shape(&survey, loop, id);
    }
    if (forest->loops.count)
        find_peeled(&survey);
}

void loop_conditions_deinit(struct loop_conditions *conditions)
{
    free(conditions->is_condition);
    free(conditions->is_told);
    free(conditions->is_peeled);
}
