// A block without samples may well have run: a processor retires several instructions at once, and
// a slow one hides those behind it. So the absence of samples counts only where many were due.
#include "analysis/loop_paths.h"

enum {
    FEWEST_SAMPLES = 4,           // in a loop, to say that it is not repeated
    FEWEST_SAMPLES_FOR_BODY = 16, // to say which of its blocks ran
    RARE_BLOCK = 50,  // such a block has this many times fewer samples than the loop's average
    CALL_LENGTH = 8,  // what a call counts for, in instructions
    UNSEEN_GAP = 16,  // fewer instructions than this can always run without a sample
    SAMPLES_DUE = 10, // where this many were due, one would have fallen
    LONGEST_GAP = 256,
    MOST_BLOCKS_TRIED = 32
};

// The nodes of the graph are the blocks, and after them the jump tables.
struct path_finder {
    const struct function_analysis *analysis;
    struct digraph graph;
    struct node {
        uint64_t samples, most_samples; // in all, and at one instruction
        uint32_t length;
        bool was_seen;      // by any event or branch record, or on a stack
        bool has_seen_call; // on a stack
        bool is_on_path;    // of its innermost loop
        bool is_after;      // see samples_per_pass
        // Of the latest search: the unseen instructions on the way here, and the node before.
        uint32_t gap, previous;
    } * nodes;
    id_list reached; // by that search
};

static bool is_inside(const struct path_finder *finder, uint32_t loop, uint32_t node)
{
    return loop_contains(&finder->analysis->loops, loop, finder->analysis->loops.innermost[node]);
}

static struct node measure_block(const struct function_analysis *analysis,
                                 const struct flow_block *block)
{
    struct node node = {0};
    const struct instruction *instructions = analysis->graph.instructions.items;
    uint32_t last = flow_block_last(block);
    for (uint32_t i = block->first_instruction; i <= last; i++) {
        const struct cost *costs = analysis_costs(analysis, i);
        node.samples += costs->samples;
        node.most_samples = MAXIMUM(node.most_samples, costs->samples);
        if (!(instructions[i].traits & TRAIT_PADDING))
            node.length += instructions[i].flow == FLOW_CALL ? CALL_LENGTH : 1;
        bool is_location = analysis->sampled[i] != NO_ID;
        node.was_seen |= is_location;
        node.has_seen_call |= is_location && !costs->samples && instructions[i].flow == FLOW_CALL;
        node.was_seen |=
            analysis->executions.instructions && analysis->executions.instructions[i].count;
    }
    return node;
}

// The samples for a slow instruction at the end of a block fall into the next one.
static uint64_t samples_with_skid(const struct path_finder *finder, uint32_t block)
{
    const struct flow_graph *graph = &finder->analysis->graph;
    uint32_t last = flow_block_last(&graph->blocks.items[block]);
    bool skids = (graph->instructions.items[last].traits & (TRAIT_DIVIDE | TRAIT_ATOMIC)) &&
                 last + 1 < graph->instructions.count;
    return finder->nodes[block].samples +
           (skids ? analysis_costs(finder->analysis, last + 1)->samples : 0);
}

// Finds the paths from `start` through a loop that have the fewest unseen instructions. That number
// is a node's gap. The gap of `start` itself becomes that of the best path back to it.
static void search(struct path_finder *finder, uint32_t loop, uint32_t start,
                   const struct adjacency *arcs)
{
    vector_each(node, &finder->reached)
        finder->nodes[*node].gap = LONGEST_GAP;
    finder->reached.count = 0;
    vector_push(&finder->reached, start);
    for (size_t i = 0; i < finder->reached.count; i++) {
        uint32_t from = finder->reached.items[i];
        uint32_t gap_before = from == start ? 0 : finder->nodes[from].gap;
        each_neighbour(to, arcs, from) {
            struct node *node = &finder->nodes[*to];
            uint32_t gap = gap_before + (node->was_seen ? 0 : node->length);
            if (gap >= node->gap || !is_inside(finder, loop, *to))
                continue;
            node->gap = gap;
            node->previous = from;
            vector_push(&finder->reached, *to);
        }
    }
}

// Code that is reached only through a loop runs at most once each time the loop is entered. This
// gives the samples on one instruction of such code, on the low side, or zero if that code is far
// cooler than the loop. If one block of 20 instructions follows the loop with 101 samples, 40 of
// them on one instruction, this gives (101 - 40 - 1) / 20 = 3.
static double samples_per_pass(struct path_finder *finder, uint32_t loop, uint64_t own_samples)
{
    const struct loop_forest *forest = &finder->analysis->loops;
    uint64_t samples = 0, most = 0, length = 0, blocks = 0;
    for (uint32_t i = 0; i < finder->graph.node_count; i++) {
        uint32_t id = finder->graph.tree_order[i], above = finder->graph.dominator[id];
        struct node *node = &finder->nodes[id];
        node->is_after =
            is_inside(finder, loop, id) || (above != NO_ID && finder->nodes[above].is_after);
        uint32_t around = forest->innermost[id];
        if (!node->is_after || !node->samples || around == loop ||
            (around != NO_ID && !loop_contains(forest, around, loop)))
            continue;
        samples += node->samples;
        most = MAXIMUM(most, node->most_samples);
        length += node->length;
        blocks++;
    }
    // The hottest instruction may be a slow one, and each block was chosen for having a sample.
    if (4 * samples < own_samples || samples <= most + blocks)
        return 0;
    return (double)(samples - most - blocks) / (double)length;
}

// Here the code after the cycle shows that `refill` would have had samples, had it run once a call:
//
//     20%  0: test %rdx,%rdx
//             je 1f
//     80%     …
//             ret
//          1: call refill
//             …
//             jmp 0b
static bool is_not_repeated(struct path_finder *finder, uint32_t loop, const id_list *sampled,
                            uint64_t own_samples)
{
    if (sampled->count > MOST_BLOCKS_TRIED)
        return false;
    uint32_t gap = LONGEST_GAP;
    vector_each(block, sampled) {
        search(finder, loop, *block, &finder->graph.successors);
        gap = MINIMUM(gap, finder->nodes[*block].gap);
        if (gap < UNSEEN_GAP)
            return false;
    }
    return gap * samples_per_pass(finder, loop, own_samples) >= SAMPLES_DUE;
}

// Adds to the path what lies between its hottest block and each of the others, in one direction.
static void connect(struct path_finder *finder, uint32_t loop, uint32_t hottest,
                    const id_list *blocks, const struct adjacency *arcs)
{
    search(finder, loop, hottest, arcs);
    vector_each(block, blocks) {
        // Each node is left only once, so that all the ways together take linear time.
        for (struct node *node = &finder->nodes[*block]; node->gap < LONGEST_GAP;) {
            node->gap = LONGEST_GAP;
            if (node->previous == hottest)
                break;
            bool is_own = finder->analysis->loops.innermost[node->previous] == loop;
            node = &finder->nodes[node->previous];
            node->is_on_path |= is_own;
        }
    }
}

// Whether the blocks off the path would have had many samples, had they run as often as it. With
// 500 samples spread over the rest of this loop, the division surely did not run. With 20 it may
// have:
//
//     30%  0: add (%rdi),%rax
//     30%     jno 1f
//             div %rcx
//     40%  1: …
//             jne 0b
static bool rules_out_the_rest(const struct path_finder *finder, const uint32_t *blocks,
                               uint32_t count)
{
    uint64_t samples = 0, most = 0, on_path = 0, off_path = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct node *node = &finder->nodes[blocks[i]];
        samples += node->samples;
        most = MAXIMUM(most, node->most_samples);
        *(node->is_on_path ? &on_path : &off_path) += node->length;
    }
    // The hottest instruction may be a slow one, so most of its samples say nothing of the others.
    double spread = (double)samples - 0.9 * (double)most;
    return spread * (double)off_path >= 2.0 * SAMPLES_DUE * (double)on_path;
}

static struct loop_span own_blocks(const struct loop_forest *forest, uint32_t loop)
{
    struct loop_span span = forest->loops.items[loop].blocks;
    uint32_t count = 0;
    while (count < span.count &&
           forest->innermost[forest->members.items[span.first + count]] == loop)
        count++;
    return (struct loop_span){span.first, count};
}

static void trace_path(struct path_finder *finder, uint32_t loop, struct loop_path *path)
{
    const struct function_analysis *analysis = finder->analysis;
    struct loop_span span = own_blocks(&analysis->loops, loop);
    const uint32_t *blocks = &analysis->loops.members.items[span.first];
    SCOPED_VECTOR id_list sampled = {0}, common = {0};
    uint64_t samples = 0;
    uint32_t hottest = NO_ID;
    for (uint32_t i = 0; i < span.count; i++) {
        uint64_t own = finder->nodes[blocks[i]].samples;
        samples += own;
        if (own)
            vector_push(&sampled, blocks[i]);
        if (hottest == NO_ID || own > finder->nodes[hottest].samples)
            hottest = blocks[i];
    }
    path->is_not_repeated = is_not_repeated(finder, loop, &sampled, samples);
    if (samples < FEWEST_SAMPLES_FOR_BODY && !path->is_not_repeated)
        return;

    for (uint32_t i = 0; i < span.count; i++) {
        struct node *node = &finder->nodes[blocks[i]];
        uint64_t own = samples_with_skid(finder, blocks[i]);
        // However rare a call is, its callee can be where the time goes.
        node->is_on_path = own * RARE_BLOCK * sampled.count > samples || node->has_seen_call;
        if (node->is_on_path)
            vector_push(&common, blocks[i]);
    }
    if (!path->is_not_repeated) {
        connect(finder, loop, hottest, &common, &finder->graph.successors);
        connect(finder, loop, hottest, &common, &finder->graph.predecessors);
    }
    if (!path->is_not_repeated && !rules_out_the_rest(finder, blocks, span.count))
        return;
    path->body = (struct loop_body){0};
    for (uint32_t i = 0; i < span.count; i++) {
        if (finder->nodes[blocks[i]].is_on_path)
            loop_body_add_block(&path->body, &analysis->graph, blocks[i]);
    }
}

static void path_finder_init(struct path_finder *finder, const struct function_analysis *analysis)
{
    *finder = (struct path_finder){analysis};
    flow_digraph_init(&finder->graph, &analysis->graph, flow_entry_block(&analysis->graph));
    finder->nodes = allocate(finder->graph.node_count, sizeof *finder->nodes);
    for (uint32_t id = 0; id < finder->graph.node_count; id++) {
        if (id < analysis->graph.blocks.count)
            finder->nodes[id] = measure_block(analysis, &analysis->graph.blocks.items[id]);
        finder->nodes[id].gap = LONGEST_GAP;
    }
}

static void path_finder_deinit(struct path_finder *finder)
{
    digraph_deinit(&finder->graph);
    free(finder->nodes);
    vector_deinit(&finder->reached);
}

struct loop_path *find_loop_paths(const struct function_analysis *analysis, const struct cost *own,
                                  const struct cost *nested)
{
    const struct loop_forest *forest = &analysis->loops;
    struct loop_path *paths = allocate(forest->loops.count, sizeof *paths);
    SCOPED(path_finder_deinit) struct path_finder finder = {0};
    for (uint32_t id = forest->loops.count; id-- > 0;) {
        const struct loop *loop = &forest->loops.items[id];
        struct loop_path *path = &paths[id];
        path->body = loop->own;
        if (own[id * analysis->width].samples >= FEWEST_SAMPLES) {
            if (!finder.analysis)
                path_finder_init(&finder, analysis);
            trace_path(&finder, id, path);
        }
        if (loop->parent != NO_ID &&
            (nested[id * analysis->width].samples ||
             nested[loop->parent * analysis->width].samples < FEWEST_SAMPLES_FOR_BODY))
            paths[loop->parent].is_around_vector |=
                path->is_around_vector || loop_body_vector_bits(&path->body);
    }
    return paths;
}
