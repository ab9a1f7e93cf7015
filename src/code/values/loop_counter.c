#include "code/values/loop_counter.h"

enum {
    LONGEST_TEST = 4 // instructions: it may have to load the counter and the bound
};

bool runs_every_iteration(const struct digraph *digraph, const struct loop_forest *forest,
                          uint32_t loop, uint32_t block)
{
    struct loop_span latches = forest->loops.items[loop].latches;
    for (uint32_t i = 0; i < latches.count; i++) {
        if (!dominates(digraph, block, forest->members.items[latches.first + i]))
            return false;
    }
    return true;
}

static bool is_inside(const struct loop_values *loop, uint32_t node)
{
    return loop_contains(loop->graph->forest, loop->loop, loop->graph->forest->innermost[node]);
}

static bool only_tests(const struct value_graph *graph, uint32_t id)
{
    const struct flow_block *block = &graph->flow->blocks.items[id];
    for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++) {
        if (graph->instructions[i].address && !graph->instructions[i].uses_slot)
            return false;
    }
    return block->instruction_count <= LONGEST_TEST;
}

static void add_exit(struct loop_counter *counter, uint32_t block)
{
    const struct loop_values *loop = counter->loop;
    const struct value_graph *graph = loop->graph;
    uint32_t branch = flow_block_last(&graph->flow->blocks.items[block]);
    uint32_t difference = graph->instructions[branch].condition;
    uint32_t target = graph->flow->steps[branch].target;
    counter->has_other_exits |= counter->tests.count > 0;
    bool is_count = evolution_of(loop, difference) == EVOLUTION_AFFINE &&
                    graph->forest->innermost[block] == loop->loop;
    counter->has_uncounted_exit |= !is_count;
    // A compiler may give each way through the body its own copy of the test.
    if (!is_count || !runs_every_iteration(&graph->digraph, graph->forest, loop->loop, block)) {
        counter->has_other_exits = true;
        return;
    }
    bool continues_if_taken = target != NO_ID && is_inside(loop, graph->flow->steps[target].block);
    const struct loop *own = &graph->forest->loops.items[loop->loop];
    counter->is_tested_first |=
        block == own->header && own->blocks.count > 1 && only_tests(graph, block);
    vector_push(&counter->tests,
                (struct exit_test){difference, graph->operands[branch].is_taken_if_equal ==
                                                   continues_if_taken});
}

void loop_counter_init(struct loop_counter *counter, const struct loop_values *loop)
{
    const struct value_graph *graph = loop->graph;
    const struct loop *own = &graph->forest->loops.items[loop->loop];
    *counter = (struct loop_counter){.loop = loop};
    if (own->is_irreducible)
        return;
    for (uint32_t i = 0; i < own->blocks.count; i++) {
        uint32_t block = graph->forest->members.items[own->blocks.first + i];
        bool leaves = false;
        each_neighbour(next, &graph->digraph.successors, block)
            leaves |= !is_inside(loop, *next);
        if (leaves)
            add_exit(counter, block);
    }
    vector_each(id, &loop->made) {
        if (is_carried(loop, *id) && evolution_of(loop, *id) == EVOLUTION_AFFINE)
            vector_push(&counter->induction_variables, *id);
    }
}

void loop_counter_deinit(struct loop_counter *counter)
{
    vector_deinit(&counter->tests);
    vector_deinit(&counter->induction_variables);
}

// The difference runs towards zero, and the loop ends on reaching it or on passing it.
static int64_t iterations_left(const struct loop_counter *counter, const struct exit_test *test,
                               struct evaluator *evaluator)
{
    int64_t step = 0, now = 0;
    if (!evaluate_step(evaluator, counter->loop, test->difference, &step) ||
        !evaluate(evaluator, test->difference, &now) || !step || step == INT64_MIN ||
        now == INT64_MIN)
        return -1;
    int64_t distance = step > 0 ? -now : now, length = step > 0 ? step : -step;
    if (distance < 0)
        return distance >= -length ? 0 : -1;
    return distance / length + (distance % length || test->continues_if_equal);
}

static int64_t iterations_done(const struct loop_values *loop, uint32_t value,
                               struct evaluator *evaluator)
{
    int64_t step = 0, now = 0, initial = 0;
    if (!evaluate_step(evaluator, loop, value, &step) || !evaluate(evaluator, value, &now) ||
        !evaluate_initial(evaluator, loop, value, &initial) || !step)
        return -1;
    int64_t moved = wrapping_add(now, wrapping_multiply(initial, -1));
    return moved != INT64_MIN && moved % step == 0 ? moved / step : -1;
}

struct pass_position loop_counter_position(const struct loop_counter *counter,
                                           struct evaluator *evaluator)
{
    struct pass_position position = {-1, -1};
    vector_each(test, &counter->tests) {
        int64_t left = iterations_left(counter, test, evaluator);
        if (left >= 0 && (position.left < 0 || left < position.left))
            position.left = left;
        if (position.done < 0)
            position.done = iterations_done(counter->loop, test->difference, evaluator);
    }
    for (size_t i = 0; position.done < 0 && i < counter->induction_variables.count; i++)
        position.done =
            iterations_done(counter->loop, counter->induction_variables.items[i], evaluator);
    return position;
}

bool loop_counter_is_constant(const struct loop_counter *counter, struct evaluator *evaluator)
{
    int64_t initial = 0;
    evaluator_move_to(evaluator, NULL);
    return counter->tests.count == 1 &&
           evaluate_initial(evaluator, counter->loop, counter->tests.items[0].difference, &initial);
}
