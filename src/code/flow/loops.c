// Cycles are sought among the blocks and one further node for each jump table. An interpreter
// repeats its dispatch in every case, and only that node shows that they all are one loop.
#include "code/flow/loops.h"

#include "base/sort.h"
#include "code/flow/likely_entry.h"
#include "code/flow/loop_source.h"
#include "code/flow/loop_test.h"
#include "code/flow/shared_header.h"

struct building {
    const struct flow_graph *flow;
    struct loop_forest *forest;
    struct loop_context context;
    struct digraph graph;
    struct cycles cycles;
    uint32_t *loop_of_cycle;
    struct shortcut *shortcuts; // kept while the forest is built again
};

void flow_digraph_init(struct digraph *graph, const struct flow_graph *flow, uint32_t entry)
{
    uint32_t block_count = flow->blocks.count;
    SCOPED_VECTOR VECTOR(struct arc) arcs = {0};
    vector_each(edge, &flow->edges)
        vector_push(&arcs, (struct arc){edge->from, edge->to});
    vector_each(block, &flow->blocks) {
        uint32_t table = flow->steps[flow_block_last(block)].table;
        if (table != NO_ID)
            vector_push(&arcs,
                        (struct arc){vector_index(&flow->blocks, block), block_count + table});
    }
    vector_each(table, &flow->tables)
        for (uint32_t i = 0; i < table->case_count; i++)
            vector_push(&arcs,
                        (struct arc){block_count + vector_index(&flow->tables, table),
                                     flow->steps[flow->cases.items[table->first_case + i]].block});
    digraph_init(graph, block_count + flow->tables.count, arcs.items, arcs.count, entry);
}

static bool is_block(const struct building *building, uint32_t node)
{
    return node < building->flow->blocks.count;
}

// A table's node has no address, so the first of its jumps in the cycle stands for it.
static uint32_t header_block(const struct building *building, uint32_t id)
{
    uint32_t header = building->cycles.items[id].header, first = NO_ID;
    if (is_block(building, header))
        return header;
    each_neighbour(jump, &building->graph.predecessors, header) {
        if (building->cycles.innermost[*jump] == id)
            return *jump;
        first = MINIMUM(first, *jump);
    }
    return first;
}

// Puts each loop before its inner ones, and siblings in order of address.
static void order_loops(struct building *building)
{
    const struct cycles *cycles = &building->cycles;
    uint32_t count = cycles->count;
    SCOPED_FREE uint32_t *size = allocate(count + 1, sizeof *size), *offset = allocate_ids(count);
    SCOPED_FREE uint32_t *used = allocate(count + 1, sizeof *used); // the last is for the top level
    SCOPED_FREE struct sort_item *order = allocate(count + 1, sizeof *order);
    SCOPED_FREE uint32_t *children = allocate(count + 1, sizeof *children);
    SCOPED_FREE uint32_t *ordinal = allocate_ids(count);
    for (uint32_t id = 0; id < count; id++) {
        size[MINIMUM(cycles->items[id].parent, count)] += ++size[id];
        order[id] = (struct sort_item){header_block(building, id), id};
    }
    sort_by_key(order, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = order[i].index, parent = MINIMUM(cycles->items[id].parent, count);
        offset[id] = used[parent];
        used[parent] += size[id];
        ordinal[id] = ++children[parent];
    }
    struct loop_forest *forest = building->forest;
    vector_reserve(&forest->loops, count);
    forest->loops.count = count;
    for (uint32_t id = count; id-- > 0;) {
        const struct cycle *cycle = &cycles->items[id];
        uint32_t parent = cycle->parent == NO_ID ? NO_ID : building->loop_of_cycle[cycle->parent];
        building->loop_of_cycle[id] = (parent == NO_ID ? 0 : parent + 1) + offset[id];
        forest->loops.items[building->loop_of_cycle[id]] =
            (struct loop){.header = header_block(building, id),
                          .parent = parent,
                          .depth = parent == NO_ID ? 1 : forest->loops.items[parent].depth + 1,
                          .ordinal = ordinal[id],
                          .inner_count = size[id] - 1,
                          .is_irreducible = cycle->is_irreducible,
                          .is_dispatch = !is_block(building, cycle->header)};
    }
    for (uint32_t node = 0; node < building->graph.node_count; node++)
        if (cycles->innermost[node] != NO_ID)
            forest->innermost[node] = building->loop_of_cycle[cycles->innermost[node]];
}

// Afterwards each loop's span holds only its own blocks.
static void list_blocks(const struct flow_graph *flow, struct loop_forest *forest)
{
    for (uint32_t block = 0; block < flow->blocks.count; block++)
        if (forest->innermost[block] != NO_ID)
            forest->loops.items[forest->innermost[block]].blocks.count++;
    vector_each(loop, &forest->loops) {
        uint32_t count = loop->blocks.count;
        loop->blocks = (struct loop_span){forest->members.count};
        forest->members.count += count;
    }
    vector_reserve(&forest->members, forest->members.count);
    vector_each(block, &flow->blocks) {
        uint32_t id = vector_index(&flow->blocks, block);
        if (forest->innermost[id] == NO_ID)
            continue;
        struct loop *loop = &forest->loops.items[forest->innermost[id]];
        forest->members.items[loop->blocks.first + loop->blocks.count++] = id;
        loop_body_add_block(&loop->own, flow, id);
    }
}

// A conditional jump to another function has no edge, and leaves too.
static bool is_exit(const struct building *building, uint32_t loop, uint32_t block)
{
    const struct flow_graph *flow = building->flow;
    uint32_t last = flow_block_last(&flow->blocks.items[block]), ways_on = 0;
    each_neighbour(next, &building->graph.successors, block)
        ways_on += loop_contains(building->forest, loop, building->forest->innermost[*next]);
    return flow->instructions.items[last].flow == FLOW_CONDITIONAL && ways_on < 2;
}

static void list_exits(struct building *building, uint32_t id)
{
    struct loop_forest *forest = building->forest;
    struct loop *loop = &forest->loops.items[id];
    loop->exits.first = forest->members.count;
    for (uint32_t i = 0; i < loop->blocks.count; i++)
        if (is_exit(building, id, forest->members.items[loop->blocks.first + i]))
            vector_push(&forest->members, forest->members.items[loop->blocks.first + i]);
    loop->exits.count = forest->members.count - loop->exits.first;
}

// Those that go to `header` from inside the loop, but not from an inner loop with that header.
static void add_latches(struct building *building, uint32_t id, uint32_t header, uint32_t shared)
{
    struct loop_forest *forest = building->forest;
    uint32_t previous = NO_ID;
    each_neighbour(from, &building->graph.predecessors, header) {
        uint32_t inner = forest->innermost[*from];
        if (*from == previous || !loop_contains(forest, id, inner) ||
            (shared != NO_ID && loop_contains(forest, shared, inner)))
            continue;
        previous = *from;
        if (is_block(building, *from))
            vector_push(&forest->members, *from);
        else
            add_latches(building, id, *from, NO_ID);
    }
}

static void list_latches(struct building *building, uint32_t id, uint32_t header)
{
    struct loop_forest *forest = building->forest;
    uint32_t shared = NO_ID, first = forest->members.count;
    for (uint32_t inner = forest->innermost[header]; inner != id;
         inner = forest->loops.items[inner].parent)
        shared = inner;
    add_latches(building, id, header, shared);
    forest->loops.items[id].latches = (struct loop_span){first, forest->members.count - first};
}

static void add_up_inner_loops(struct loop_forest *forest)
{
    for (size_t id = forest->loops.count; id-- > 0;) {
        struct loop *loop = &forest->loops.items[id];
        loop_body_add(&loop->total, &loop->own);
        if (loop->parent == NO_ID)
            continue;
        loop_body_add(&forest->loops.items[loop->parent].total, &loop->total);
        forest->loops.items[loop->parent].blocks.count += loop->blocks.count;
    }
}

static void build_forest(struct building *building)
{
    struct loop_forest *forest = building->forest;
    *forest = (struct loop_forest){.innermost = allocate_ids(building->graph.node_count)};
    order_loops(building);
    list_blocks(building->flow, forest);
    vector_each(cycle, &building->cycles) {
        uint32_t id = building->loop_of_cycle[vector_index(&building->cycles, cycle)];
        list_exits(building, id);
        list_latches(building, id, cycle->header);
    }
    add_up_inner_loops(forest);
    vector_each(loop, &forest->loops) {
        loop->statement = loop_header_address(building->flow, loop);
        if (building->context.image)
            find_loop_statement(&building->context, loop);
    }
}

typedef bool shortcut_test(const struct loop_context *context, const struct loop *loop);

static void keep_back_edges(struct building *building, const struct loop *loop)
{
    const struct loop_forest *forest = building->forest;
    bool has_test =
        compare_debug_locations(loop->location, forest->loops.items[loop->parent].location) == 0;
    for (uint32_t i = 0; i < loop->latches.count; i++)
        building->shortcuts[forest->members.items[loop->latches.first + i]] =
            (struct shortcut){has_test ? SHORTCUT_WITH_TEST : SHORTCUT_WITHOUT_TEST, loop->header};
}

// Whether there were any.
static bool dissolve_shortcuts(struct building *building, shortcut_test *test)
{
    SCOPED_FREE bool *is_dissolved = allocate(building->cycles.count + 1, sizeof *is_dissolved);
    bool has_shortcut = false;
    for (size_t id = 0; id < building->cycles.count; id++) {
        const struct loop *loop = &building->forest->loops.items[building->loop_of_cycle[id]];
        is_dissolved[id] = test(&building->context, loop);
        has_shortcut |= is_dissolved[id];
        if (is_dissolved[id])
            keep_back_edges(building, loop);
    }
    if (!has_shortcut)
        return false;
    cycles_dissolve(&building->cycles, building->graph.node_count, is_dissolved);
    loop_forest_deinit(building->forest);
    build_forest(building);
    return true;
}

// Gives a better entry, or NO_ID.
static uint32_t find_from(uint32_t entry, const struct flow_graph *graph, struct image *image,
                          struct source_files *files, struct loop_forest *forest)
{
    struct building building = {.flow = graph,
                                .forest = forest,
                                .context = {.flow = graph,
                                            .image = image,
                                            .files = files,
                                            .forest = forest,
                                            .run = &(struct indented_run){0}}};
    flow_digraph_init(&building.graph, graph, entry);
    SCOPED_FREE uint32_t *layer = allocate_ids(building.graph.node_count);
    struct header_splitter splitter = {
        .flow = graph, .graph = &building.graph, .image = image, .layer = layer};
    struct latch_grouper grouper = {group_latches_by_source, &splitter};
    building.cycles = cycles_find(&building.graph, image ? &grouper : NULL);
    building.loop_of_cycle = allocate_ids(building.cycles.count);
    building.shortcuts = allocate(graph->blocks.count, sizeof *building.shortcuts);
    build_forest(&building);
    dissolve_shortcuts(&building, is_shortcut);
    fit_statements_to_text(&building.context, forest);
    if (dissolve_shortcuts(&building, repeats_parent))
        fit_statements_to_text(&building.context, forest);
    forest->shortcuts = building.shortcuts;
    free(building.loop_of_cycle);
    cycles_deinit(&building.cycles);
    uint32_t better = likely_entry_block(graph, &building.graph, forest, image);
    digraph_deinit(&building.graph);
    return better;
}

void loops_find(const struct flow_graph *graph, struct image *image, struct source_files *files,
                struct loop_forest *forest)
{
    *forest = (struct loop_forest){0};
    uint32_t better = graph->blocks.count
                          ? find_from(flow_entry_block(graph), graph, image, files, forest)
                          : NO_ID;
    if (better != NO_ID) {
        loop_forest_deinit(forest);
        find_from(better, graph, image, files, forest);
    }
}

void loop_forest_deinit(struct loop_forest *forest)
{
    free(forest->loops.items);
    free(forest->members.items);
    free(forest->innermost);
    free(forest->shortcuts);
    *forest = (struct loop_forest){0};
}

void add_loop_number(struct buffer *text, const struct loop_forest *forest, uint32_t loop)
{
    const struct loop *loops = forest->loops.items;
    SCOPED_VECTOR id_list ordinals = {0};
    for (; loop != NO_ID; loop = loops[loop].parent)
        vector_push(&ordinals, loops[loop].ordinal);
    while (ordinals.count > 0) {
        buffer_add_decimal(text, ordinals.items[--ordinals.count]);
        if (ordinals.count)
            buffer_add_char(text, '.');
    }
}
