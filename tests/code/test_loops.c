// Dominators and loops of random graphs, against their definitions.
#include "code/flow/digraph.h"
#include "code/flow/loops.h"
#include "code/image/generated.h"

#include "code/files/finder.h"
#include "support/unit.h"

enum {
    MAX_NODES = 24,
    TRIALS = 3000,
    START = 0x1000,
};

typedef uint32_t node_set;

// A function of one-byte instructions, of which the later ones have few predecessors.
static void make_graph(uint64_t *seed, struct flow_graph *graph)
{
    static const enum flow flows[] = {FLOW_CONDITIONAL, FLOW_CONDITIONAL, FLOW_CONDITIONAL,
                                      FLOW_CONDITIONAL, FLOW_JUMP,        FLOW_NEXT};
    struct instruction code[MAX_NODES];
    size_t count = 1 + random_below(seed, MAX_NODES);
    for (size_t i = 0; i < count; i++) {
        enum flow flow = flows[random_below(seed, ARRAY_LENGTH(flows))];
        code[i] = (struct instruction){START + i, START + random_below(seed, count + 1),
                                       .flow = flow, .length = 1, .has_target = flow != FLOW_NEXT};
    }
    flow_from_instructions(code, count, NULL, graph);
}

// What `from` leads to in one step or more, staying within `allowed`.
static node_set reach(const struct flow_graph *graph, node_set from, node_set allowed)
{
    node_set reached = 0, before = 0;
    do {
        before = reached;
        vector_each(edge, &graph->edges)
            if ((from | reached) >> edge->from & 1)
                reached |= 1U << edge->to & allowed;
    } while (reached != before);
    return reached;
}

static node_set reachable(const struct flow_graph *graph)
{
    return 1 | reach(graph, 1, ~0U);
}

// Those that are cut off without it.
static node_set dominated_by(const struct flow_graph *graph, uint32_t node)
{
    return reachable(graph) & (node ? ~(1 | reach(graph, 1, ~(1U << node))) : ~0U);
}

TEST(dominators_are_what_every_path_passes)
{
    for (uint64_t trial = 0, seed = 1; trial < TRIALS; trial++) {
        SCOPED_FLOW_GRAPH struct flow_graph flow;
        make_graph(&seed, &flow);
        struct arc arcs[2 * MAX_NODES];
        vector_each(edge, &flow.edges)
            arcs[vector_index(&flow.edges, edge)] = (struct arc){edge->from, edge->to};
        SCOPED_DIGRAPH struct digraph graph;
        digraph_init(&graph, flow.blocks.count, arcs, flow.edges.count, 0);
        for (uint32_t above = 0; above < graph.node_count; above++) {
            node_set found = 0;
            for (uint32_t below = 0; below < graph.node_count; below++)
                found |= (node_set)dominates(&graph, above, below) << below;
            assert_int_equal(flow.blocks.items[above].is_reachable, reachable(&flow) >> above & 1);
            if (flow.blocks.items[above].is_reachable)
                assert_int_equal(found, dominated_by(&flow, above));
        }
    }
}

static node_set set_of(const struct loop_forest *forest, struct loop_span span)
{
    node_set set = 0;
    for (uint32_t i = 0; i < span.count; i++)
        set |= 1U << forest->members.items[span.first + i];
    return set;
}

static node_set natural_loop(const struct flow_graph *graph, uint32_t header)
{
    node_set dominated = dominated_by(graph, header), body = 0;
    for (uint32_t node = 0; node < graph->blocks.count; node++)
        if (dominated >> node & reach(graph, 1U << node, dominated) >> header & 1)
            body |= 1U << node;
    return body;
}

static void check_loop(const struct flow_graph *graph, const struct loop_forest *forest,
                       const struct loop *loop)
{
    node_set body = set_of(forest, loop->blocks), entries = body & 1, latches = 0;
    node_set outside = reachable(graph) & ~body;
    vector_each(edge, &graph->edges) {
        entries |= (outside >> edge->from & 1) << edge->to & body;
        latches |= (edge->to == loop->header) << edge->from & body;
    }
    assert_int_equal(__builtin_popcount(entries) > 1, loop->is_irreducible);
    assert_true(entries >> loop->header & 1);
    for (uint32_t node = 0; node < graph->blocks.count; node++) {
        assert_int_equal(
            loop_contains(forest, vector_index(&forest->loops, loop), forest->innermost[node]),
            body >> node & 1);
        if (body >> node & 1)
            assert_int_equal(reach(graph, 1U << node, body), body);
    }
    if (!loop->is_irreducible) {
        assert_int_equal(body, natural_loop(graph, loop->header));
        assert_int_equal(set_of(forest, loop->latches), latches);
    }
    assert_int_equal(loop->depth,
                     loop->parent == NO_ID ? 1 : forest->loops.items[loop->parent].depth + 1);
}

TEST(loops_are_all_the_cycles)
{
    size_t irreducible_count = 0;
    for (uint64_t trial = 0, seed = 2; trial < TRIALS; trial++) {
        SCOPED_FLOW_GRAPH struct flow_graph graph;
        SCOPED_LOOP_FOREST struct loop_forest forest;
        make_graph(&seed, &graph);
        loops_find(&graph, NULL, NULL, &forest);
        node_set headers = 0;
        vector_each(loop, &forest.loops) {
            if (graph.blocks.items[loop->header].is_reachable)
                check_loop(&graph, &forest, loop);
            headers |= (node_set)!loop->is_irreducible << loop->header;
            irreducible_count += loop->is_irreducible;
        }
        for (uint32_t node = 0; node < graph.blocks.count; node++) {
            if (!graph.blocks.items[node].is_reachable)
                continue;
            assert_int_equal(forest.innermost[node] != NO_ID,
                             reach(&graph, 1U << node, ~0U) >> node & 1);
            assert_int_equal(headers >> node & 1, natural_loop(&graph, node) != 0);
        }
    }
    assert_true(irreducible_count > TRIALS / 10);
}

TEST(an_observed_jump_closes_a_loop)
{
    const struct instruction code[] = {{START, .length = 1},
                                       {START + 1, .length = 2},
                                       {START + 3, .flow = FLOW_JUMP, .length = 2}};
    const struct observed_branch branches[] = {
        {START + 3, START + 1}, {START + 3, 0}, {START + 3, START + 1}, {START, START}};
    SCOPED_FLOW_GRAPH struct flow_graph graph;
    SCOPED_LOOP_FOREST struct loop_forest forest;
    flow_from_instructions(code, ARRAY_LENGTH(code),
                           &(struct flow_hints){.branches = branches, ARRAY_LENGTH(branches)},
                           &graph);
    loops_find(&graph, NULL, NULL, &forest);
    assert_int_equal(graph.edges.count, 2);
    assert_int_equal(forest.loops.count, 1);
    assert_int_equal(loop_header_address(&graph, forest.loops.items), START + 1);
    assert_int_equal(forest.loops.items->total.bytes, 4);
}

// Five instructions on these lines, of which the third and the fifth go back to the first. Gives
// the line of each loop as a digit, the outermost first.
static unsigned lines_of_loops(const uint32_t lines[5])
{
    struct instruction code[6];
    struct { // a jitdump's line table
        uint32_t kind, size;
        uint64_t time, address, count;
        struct {
            uint64_t address;
            uint32_t line, discriminator;
            char file[8];
        } entries[5];
    } table = {JITDUMP_LINES, sizeof table, 0, START, ARRAY_LENGTH(table.entries)};
    for (size_t i = 0; i < table.count; i++) {
        bool branches = i == 2 || i == 4;
        code[i] =
            (struct instruction){START + i, START, .flow = branches ? FLOW_CONDITIONAL : FLOW_NEXT,
                                 .length = 1, .has_target = branches};
        table.entries[i] = (__typeof__(*table.entries)){START + i, lines[i], 0, "loops.c"};
    }
    code[5] = (struct instruction){START + 5, .flow = FLOW_RETURN, .length = 1};
    SCOPED(generated_code_deinit) struct generated_code generated = {0};
    vector_push(&generated.compilations,
                (struct compilation){START, ARRAY_LENGTH(code), .lines = (const uint8_t *)&table});
    generated_code_assign_layers(&generated);
    struct finder *finder = finder_create(&(struct search_paths){0});
    struct image *image = image_create(
        &(struct image_origin){IMAGE_GENERATED, "jit", .host = &(struct host){.name = "here"},
                               .generated = &generated},
        finder);
    image_load(image);
    SCOPED_FLOW_GRAPH struct flow_graph graph;
    SCOPED_LOOP_FOREST struct loop_forest forest;
    flow_from_instructions(code, ARRAY_LENGTH(code), NULL, &graph);
    loops_find(&graph, image, NULL, &forest);
    unsigned digits = 0;
    vector_each(loop, &forest.loops)
        digits = digits * 10 + loop->location.position.line;
    image_destroy(image);
    finder_destroy(finder);
    return digits;
}

TEST(lines_tell_two_loops_from_one_that_continues)
{
    assert_int_equal(lines_of_loops((uint32_t[]){3, 3, 2, 1, 1}), 12); // for within for
    assert_int_equal(lines_of_loops((uint32_t[]){2, 2, 1, 3, 1}), 1);  // one test, copied
    assert_int_equal(lines_of_loops((uint32_t[]){2, 3, 4, 5, 1}),
                     1); // a continue that skips the test
    assert_int_equal(lines_of_loops((uint32_t[]){0, 0, 0, 0, 0}), 0);
}

// Recursion would overflow the stack here, and quadratic time would look like a hang.
TEST(loops_beyond_the_greatest_depth_join_the_one_around_them)
{
    const size_t depth = 100000, greatest_depth = 128;
    SCOPED_FREE struct instruction *code = allocate(2 * depth, sizeof *code);
    for (size_t i = 0; i < 2 * depth; i++)
        code[i] = (struct instruction){START + i, START + 2 * depth - 1 - i, .length = 1,
                                       .flow = i < depth ? FLOW_NEXT : FLOW_CONDITIONAL,
                                       .has_target = i >= depth};
    SCOPED_FLOW_GRAPH struct flow_graph graph;
    SCOPED_LOOP_FOREST struct loop_forest forest;
    flow_from_instructions(code, 2 * depth, NULL, &graph);
    loops_find(&graph, NULL, NULL, &forest);
    assert_int_equal(vector_last(&forest.loops)->depth, greatest_depth);
    assert_int_equal(forest.loops.items->total.instructions, 2 * depth);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dominators_are_what_every_path_passes),
        cmocka_unit_test(loops_are_all_the_cycles),
        cmocka_unit_test(an_observed_jump_closes_a_loop),
        cmocka_unit_test(lines_tell_two_loops_from_one_that_continues),
        cmocka_unit_test(loops_beyond_the_greatest_depth_join_the_one_around_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
