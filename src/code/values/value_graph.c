// One pass over the blocks in reverse postorder. What comes round a loop is not known at its header
// yet, so there every variable that the loop writes gets a phi.
#include "code/values/builder.h"

#include <assert.h>

enum {
    USUAL_VALUES_PER_INSTRUCTION = 5
};

struct variable_set {
    bool has[MOST_VARIABLES];
};

struct walk {
    struct value_builder builder;
    size_t width;                 // the number of variables
    uint32_t *given;              // what they hold on entry
    uint32_t *at_exit;            // and at the end of each node
    struct variable_set *written; // by each loop
};

static uint32_t *held_after(const struct walk *walk, uint32_t node)
{
    return node == NO_ID ? walk->given : &walk->at_exit[node * walk->width];
}

static void decode_operands(struct value_graph *graph, struct image *image)
{
    struct decoder *decoder = NULL;
    struct error *error = decoder_create(image_architecture(image), SYNTAX_NONE, &decoder);
    assert(!error);
    vector_each(instruction, &graph->flow->instructions) {
        struct bytes code = instruction_bytes(image, instruction);
        if (instruction->flow != FLOW_INVALID && code.size)
            decoder_operands(
                decoder, code, instruction->address,
                &graph->operands[vector_index(&graph->flow->instructions, instruction)]);
    }
    decoder_destroy(decoder);
}

static void note_writes(const struct walk *walk, uint32_t instruction, struct variable_set *set)
{
    const struct value_graph *graph = walk->builder.graph;
    const stack_slot_list *slots = &walk->builder.slots;
    const struct operands *operands = &graph->operands[instruction];
    for (uint64_t left = operands->writes; left; left &= left - 1)
        set->has[__builtin_ctzll(left)] = true;
    uint32_t stored = operands->memory.is_written ? stack_slot_of(slots, &operands->memory) : NO_ID;
    if (stored != NO_ID)
        set->has[REGISTER_COUNT + stored] = true;
    if (!may_spoil_slots(graph, instruction))
        return;
    for (uint32_t id = 0; id < slots->count; id++)
        set->has[REGISTER_COUNT + id] |= spoils_slot(graph, instruction, &slots->items[id]);
}

static void find_writes(struct walk *walk)
{
    const struct value_graph *graph = walk->builder.graph;
    for (uint32_t i = 0; i < graph->flow->instructions.count; i++) {
        uint32_t loop = loop_of_instruction(graph->forest, graph->flow, i);
        if (loop != NO_ID)
            note_writes(walk, i, &walk->written[loop]);
    }
    for (size_t loop = graph->forest->loops.count; loop-- > 0;) {
        uint32_t parent = graph->forest->loops.items[loop].parent;
        for (size_t i = 0; parent != NO_ID && i < walk->width; i++)
            walk->written[parent].has[i] |= walk->written[loop].has[i];
    }
}

static bool comes_round(const struct digraph *digraph, uint32_t from, uint32_t to)
{
    return digraph->rank[from] >= digraph->rank[to];
}

// What may have changed on the ways that lead back to a node.
static struct variable_set written_round(const struct walk *walk, uint32_t node)
{
    const struct value_graph *graph = walk->builder.graph;
    const struct loop_forest *forest = graph->forest;
    struct variable_set set = {0};
    each_neighbour(from, &graph->digraph.predecessors, node) {
        if (!comes_round(&graph->digraph, *from, node))
            continue;
        uint32_t loop = forest->innermost[node];
        while (loop != NO_ID && !loop_contains(forest, loop, forest->innermost[*from]))
            loop = forest->loops.items[loop].parent;
        for (size_t i = 0; i < walk->width; i++)
            set.has[i] |= loop == NO_ID || walk->written[loop].has[i];
    }
    set.has[NO_REGISTER] = set.has[REGISTER_RSP] = false;
    return set;
}

static uint32_t add_phi(struct value_graph *graph, uint32_t node, uint16_t variable)
{
    return add_value(graph, (struct value){.kind = VALUE_PHI,
                                           .block = node,
                                           .instruction = NO_ID,
                                           .variable = variable,
                                           .size = 8});
}

// Both arms of an `if` may each compute i + 1. The phi is then that too.
static uint32_t merge(const struct walk *walk, uint32_t node, const id_list *ways,
                      uint16_t variable)
{
    struct value_graph *graph = walk->builder.graph;
    uint32_t first = held_after(walk, ways->items[0])[variable];
    bool is_equal = true;
    for (size_t i = 1; i < ways->count && is_equal; i++) {
        uint32_t other = held_after(walk, ways->items[i])[variable];
        is_equal = other == first ||
                   linear_equals(&value_at(graph, other)->form, &value_at(graph, first)->form);
    }
    uint32_t phi = add_phi(graph, node, variable);
    if (is_equal)
        graph->values.items[phi].form = value_at(graph, first)->form;
    return phi;
}

static void note_differences(struct variable_set *set, const uint32_t *a, const uint32_t *b,
                             size_t width)
{
    for (size_t i = 0; i < width; i++)
        set->has[i] |= a[i] != b[i];
}

static void enter(struct walk *walk, uint32_t node)
{
    struct value_graph *graph = walk->builder.graph;
    SCOPED_VECTOR id_list ways = {0};
    each_neighbour(from, &graph->digraph.predecessors, node) {
        if (!comes_round(&graph->digraph, *from, node))
            vector_push(&ways, *from);
    }
    bool is_handler = !ways.count && node != flow_entry_block(graph->flow);
    if (!ways.count)
        vector_push(&ways, NO_ID);
    struct variable_set round = written_round(walk, node);
    uint32_t *held = walk->builder.held = held_after(walk, node);
    if (!is_handler)
        memcpy(held, held_after(walk, ways.items[0]), walk->width * sizeof *held);
    struct variable_set differing = {0};
    for (size_t way = 1; way < ways.count; way++)
        note_differences(&differing, held, held_after(walk, ways.items[way]), walk->width);
    for (size_t i = 0, width = walk->width; i < width; i++) {
        if (round.has[i])
            held[i] = add_phi(graph, node, i);
        else if (differing.has[i])
            held[i] = merge(walk, node, &ways, i);
    }
}

static void list_merged(const struct walk *walk, struct value *phi)
{
    struct value_graph *graph = walk->builder.graph;
    phi->first_merged = graph->merged.count;
    if (phi->block == flow_entry_block(graph->flow))
        vector_push(&graph->merged, (struct merged_value){NO_ID, walk->given[phi->variable]});
    each_neighbour(from, &graph->digraph.predecessors, phi->block)
        vector_push(&graph->merged,
                    (struct merged_value){*from, held_after(walk, *from)[phi->variable]});
    phi->merged_count = graph->merged.count - phi->first_merged;
}

static void add_given(struct walk *walk)
{
    struct value given = {.kind = VALUE_GIVEN, .block = NO_ID, .instruction = NO_ID, .size = 8};
    for (uint32_t id = 0; id < FIXED_VALUES; id++) {
        given.kind = id == VALUE_OF_ZERO ? VALUE_CONSTANT : VALUE_GIVEN;
        add_value(walk->builder.graph, given);
    }
    for (given.variable = NO_REGISTER + 1; given.variable < walk->width; given.variable++)
        walk->given[given.variable] = add_value(walk->builder.graph, given);
}

void value_graph_init(struct value_graph *graph, struct image *image, const struct flow_graph *flow,
                      const struct loop_forest *forest)
{
    size_t count = flow->instructions.count;
    *graph = (struct value_graph){.flow = flow,
                                  .forest = forest,
                                  .operands = allocate(count, sizeof *graph->operands),
                                  .instructions = allocate(count, sizeof *graph->instructions)};
    flow_digraph_init(&graph->digraph, flow, flow_entry_block(flow));
    decode_operands(graph, image);
    vector_reserve(&graph->values, USUAL_VALUES_PER_INSTRUCTION * count);

    struct walk walk = {.builder.graph = graph};
    stack_slots_find(graph->operands, count, &walk.builder.slots);
    uint32_t node_count = graph->digraph.node_count;
    walk.width = REGISTER_COUNT + walk.builder.slots.count;
    walk.given = allocate(walk.width, sizeof *walk.given);
    walk.at_exit = allocate(node_count * walk.width, sizeof *walk.at_exit);
    walk.written = allocate(forest->loops.count, sizeof *walk.written);
    add_given(&walk);
    find_writes(&walk);

    SCOPED_FREE uint32_t *order = allocate(node_count, sizeof *order);
    for (uint32_t node = 0; node < node_count; node++)
        order[graph->digraph.rank[node]] = node;
    for (const uint32_t *node = order; node < order + node_count; node++) {
        enter(&walk, *node);
        if (*node >= flow->blocks.count)
            continue;
        const struct flow_block *block = &flow->blocks.items[*node];
        for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++)
            add_instruction_values(&walk.builder, i);
    }
    vector_each(value, &graph->values) {
        if (value->kind == VALUE_PHI)
            list_merged(&walk, value);
    }
    vector_deinit(&walk.builder.slots);
    free(walk.given);
    free(walk.at_exit);
    free(walk.written);
}

void value_graph_deinit(struct value_graph *graph)
{
    digraph_deinit(&graph->digraph);
    vector_deinit(&graph->values);
    vector_deinit(&graph->merged);
    free(graph->operands);
    free(graph->instructions);
}
