#include "view/listing/loop_graph.h"

#include "base/sort.h"

enum {
    MOST_BLOCKS_SHOWN_WHOLE = 12,
    MOST_NODES = 20
};

struct graphing {
    struct loop_graph *graph;
    const struct listing *listing;
    uint32_t loop;
    uint32_t *node_of_block, *node_of_loop;
    id_list *successors; // for each node
};

// The loop directly within the graph's that stands for a block, or NO_ID.
static uint32_t standing_loop(const struct graphing *graphing, uint32_t block)
{
    const struct loop_forest *forest = &graphing->listing->analysis.loops;
    uint32_t inner = forest->innermost[block];
    if (inner == graphing->loop ||
        forest->loops.items[graphing->loop].blocks.count <= MOST_BLOCKS_SHOWN_WHOLE)
        return NO_ID;
    while (inner != NO_ID && forest->loops.items[inner].parent != graphing->loop)
        inner = forest->loops.items[inner].parent;
    return inner;
}

static void add_block(struct graphing *graphing, uint32_t id)
{
    const struct function_analysis *analysis = &graphing->listing->analysis;
    const struct flow_block *block = &analysis->graph.blocks.items[id];
    uint32_t inner = standing_loop(graphing, id), first = block->first_instruction;
    uint32_t *index =
        inner == NO_ID ? &graphing->node_of_block[id] : &graphing->node_of_loop[inner];
    if (*index == NO_ID) {
        *index = graphing->graph->nodes.count;
        vector_push(&graphing->graph->nodes,
                    (struct graph_node){.inner_loop = inner, .first = first, .hottest = first});
    }
    graphing->node_of_block[id] = *index;
    struct graph_node *node = &graphing->graph->nodes.items[*index];
    node->instruction_count += block->instruction_count;
    for (uint32_t i = first; i <= flow_block_last(block); i++) {
        struct cost cost = analysis_rank(analysis, analysis_costs(analysis, i));
        cost_add(&node->cost, cost);
        if (cost_compare(cost, analysis_rank(analysis, analysis_costs(analysis, node->hottest))) <
            0)
            node->hottest = i;
    }
    if (inner != NO_ID) // in which recursion counts no sample twice
        node->cost = analysis_rank(analysis, graphing->listing->loops.items[inner].costs);
}

static void connect(struct graphing *graphing, uint32_t from_block, uint32_t to_block)
{
    uint32_t from = graphing->node_of_block[from_block], to = graphing->node_of_block[to_block];
    struct graph_node *node = &graphing->graph->nodes.items[from];
    if (to == NO_ID)
        node->exits = true;
    else if (to != from || node->inner_loop == NO_ID)
        vector_push(&graphing->successors[from], to);
}

static void connect_block(struct graphing *graphing, uint32_t id)
{
    const struct flow_graph *flow = &graphing->listing->analysis.graph;
    const struct flow_block *block = &flow->blocks.items[id];
    for (uint32_t i = 0; i < block->edge_count; i++)
        connect(graphing, id, flow->edges.items[block->first_edge + i].to);
    uint32_t table = flow->steps[flow_block_last(block)].table;
    for (uint32_t i = 0; table != NO_ID && i < flow->tables.items[table].case_count; i++)
        connect(graphing, id,
                flow->steps[flow->cases.items[flow->tables.items[table].first_case + i]].block);
}

// For each node the one before it on a shortest way from the header; NO_ID if there is none.
static uint32_t *find_ways(const struct graphing *graphing)
{
    uint32_t *before = allocate_ids(graphing->graph->nodes.count);
    SCOPED_VECTOR id_list reached = {0};
    vector_push(&reached, 0);
    for (size_t i = 0; i < reached.count; i++) {
        vector_each(next, &graphing->successors[reached.items[i]]) {
            if (*next == 0 || before[*next] != NO_ID)
                continue;
            before[*next] = reached.items[i];
            vector_push(&reached, *next);
        }
    }
    return before;
}

static void choose_hottest(const struct graphing *graphing, bool *is_kept)
{
    size_t count = graphing->graph->nodes.count, room = MOST_NODES;
    SCOPED_FREE uint32_t *before = find_ways(graphing);
    SCOPED_FREE struct sort_item *ranking = allocate(count, sizeof *ranking);
    for (uint32_t id = 0; id < count; id++)
        ranking[id] = (struct sort_item){~graphing->graph->nodes.items[id].cost.samples, id};
    sort_by_key(ranking + 1, count - 1);
    for (size_t i = 0; i < count; i++) {
        uint32_t hot = ranking[i].index;
        if (count > MOST_NODES && i > 0 && !graphing->graph->nodes.items[hot].cost.samples)
            break;
        size_t length = 0;
        for (uint32_t id = hot; id != NO_ID && !is_kept[id] && length <= room; id = before[id])
            length++;
        if (length > room)
            continue;
        room -= length;
        for (uint32_t id = hot; id != NO_ID && !is_kept[id]; id = before[id])
            is_kept[id] = true;
    }
}

static void lay_out(struct graphing *graphing)
{
    struct loop_graph *graph = graphing->graph;
    uint32_t count = graph->nodes.count;
    SCOPED_FREE bool *is_kept = allocate(count, sizeof *is_kept);
    SCOPED_FREE uint32_t *new_ids = allocate(count, sizeof *new_ids);
    choose_hottest(graphing, is_kept);
    graph->nodes.count = 0;
    for (uint32_t id = 0; id < count; id++) {
        new_ids[id] = graph->nodes.count;
        if (is_kept[id])
            vector_push(&graph->nodes, graph->nodes.items[id]);
    }
    graph->left_out_count = count - graph->nodes.count;

    uint64_t successors[MOST_NODES] = {0};
    for (uint32_t id = 0; id < count; id++) {
        vector_each(next, &graphing->successors[id]) {
            if (is_kept[id] && is_kept[*next])
                successors[new_ids[id]] |= 1ULL << new_ids[*next];
        }
    }
    layers_init(&graph->layers, successors, graph->nodes.count);
}

void loop_graph_init(struct loop_graph *graph, const struct listing *listing, uint32_t loop)
{
    *graph = (struct loop_graph){0};
    const struct function_analysis *analysis = &listing->analysis;
    const struct loop *own = &analysis->loops.loops.items[loop];
    const uint32_t *blocks = &analysis->loops.members.items[own->blocks.first];
    SCOPED_FREE uint32_t *node_of_block = allocate_ids(analysis->graph.blocks.count);
    SCOPED_FREE uint32_t *node_of_loop = allocate_ids(analysis->loops.loops.count);
    struct graphing graphing = {.graph = graph,
                                .listing = listing,
                                .loop = loop,
                                .node_of_block = node_of_block,
                                .node_of_loop = node_of_loop};
    add_block(&graphing, own->header);
    for (uint32_t i = 0; i < own->blocks.count; i++) {
        if (blocks[i] != own->header)
            add_block(&graphing, blocks[i]);
    }
    size_t count = graph->nodes.count;
    graphing.successors = allocate(count, sizeof *graphing.successors);
    for (uint32_t i = 0; i < own->blocks.count; i++)
        connect_block(&graphing, blocks[i]);
    lay_out(&graphing);
    for (size_t id = 0; id < count; id++)
        vector_deinit(&graphing.successors[id]);
    free(graphing.successors);
}

void loop_graph_deinit(struct loop_graph *graph)
{
    vector_deinit(&graph->nodes);
    layers_deinit(&graph->layers);
}
