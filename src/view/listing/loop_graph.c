#include "view/listing/loop_graph.h"

enum {
    MOST_BLOCKS_SHOWN_WHOLE = 12
};

struct graphing {
    struct loop_graph *graph;
    const struct listing *listing;
    uint32_t loop;
    uint32_t *node_of_block, *node_of_loop;
    uint64_t successors[MAX_LAYERED_NODES];
};

// The loop directly within the graph's that stands for a block, or NO_ID.
static uint32_t standing_loop(const struct graphing *graphing, uint32_t block)
{
    const struct loop_forest *forest = &graphing->listing->study.loops;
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
    const struct study *study = &graphing->listing->study;
    const struct flow_block *block = &study->graph.blocks.items[id];
    uint32_t inner = standing_loop(graphing, id), first = block->first_instruction;
    uint32_t *index =
        inner == NO_ID ? &graphing->node_of_block[id] : &graphing->node_of_loop[inner];
    if (*index == NO_ID) {
        *index = graphing->graph->nodes.count;
        vector_push(&graphing->graph->nodes, (struct graph_node){inner, first, first});
    }
    graphing->node_of_block[id] = *index;
    struct graph_node *node = &graphing->graph->nodes.items[*index];
    node->instruction_count += block->instruction_count;
    for (uint32_t i = first; i <= flow_block_last(block); i++) {
        struct cost cost = study_rank(study, study_costs(study, i));
        cost_add(&node->cost, cost);
        if (cost_compare(cost, study_rank(study, study_costs(study, node->hottest))) < 0)
            node->hottest = i;
    }
    if (inner != NO_ID) // in which recursion counts no sample twice
        node->cost = study_rank(study, &graphing->listing->loop_costs[inner * study->width]);
}

static void connect(struct graphing *graphing, uint32_t from_block, uint32_t to_block)
{
    uint32_t from = graphing->node_of_block[from_block], to = graphing->node_of_block[to_block];
    struct graph_node *node = &graphing->graph->nodes.items[from];
    if (to == NO_ID)
        node->exits = true;
    else if (to != from || node->inner_loop == NO_ID)
        graphing->successors[from] |= 1ULL << to;
}

static void connect_block(struct graphing *graphing, uint32_t id)
{
    const struct flow_graph *flow = &graphing->listing->study.graph;
    const struct flow_block *block = &flow->blocks.items[id];
    for (uint32_t i = 0; i < block->edge_count; i++)
        connect(graphing, id, flow->edges.items[block->first_edge + i].to);
    uint32_t table = flow->steps[flow_block_last(block)].table;
    for (uint32_t i = 0; table != NO_ID && i < flow->tables.items[table].case_count; i++)
        connect(graphing, id,
                flow->steps[flow->cases.items[flow->tables.items[table].first_case + i]].block);
}

bool loop_graph_init(struct loop_graph *graph, const struct listing *listing, uint32_t loop)
{
    *graph = (struct loop_graph){0};
    const struct study *study = &listing->study;
    const struct loop *own = &study->loops.loops.items[loop];
    const uint32_t *blocks = &study->loops.members.items[own->blocks.first];
    SCOPED_FREE uint32_t *node_of_block = allocate_ids(study->graph.blocks.count);
    SCOPED_FREE uint32_t *node_of_loop = allocate_ids(study->loops.loops.count);
    struct graphing graphing = {graph, listing, loop, node_of_block, node_of_loop};
    add_block(&graphing, own->header);
    for (uint32_t i = 0; i < own->blocks.count; i++) {
        if (blocks[i] != own->header)
            add_block(&graphing, blocks[i]);
    }
    if (graph->nodes.count > MAX_LAYERED_NODES)
        return false;
    for (uint32_t i = 0; i < own->blocks.count; i++)
        connect_block(&graphing, blocks[i]);
    layers_init(&graph->layers, graphing.successors, graph->nodes.count);
    return true;
}

void loop_graph_deinit(struct loop_graph *graph)
{
    vector_deinit(&graph->nodes);
    layers_deinit(&graph->layers);
}
