#include "code/flow/private.h"

#include "base/sort.h"

struct jump {
    uint32_t from, to; // instructions
};

struct jumps {
    struct jump *items;
    size_t count, capacity;
};

uint32_t flow_instruction_at(const struct flow_graph *graph, code_address address)
{
    size_t count =
        count_up_to(graph->instructions.items, graph->instructions.count, address, address);
    if (!count)
        return NO_ID;
    const struct instruction *found = &graph->instructions.items[count - 1];
    return address - found->address < found->length ? count - 1 : NO_ID;
}

void flow_create_steps(struct flow_graph *graph)
{
    graph->steps = reallocate(NULL, graph->instructions.count + 1, sizeof *graph->steps);
    vector_each(instruction, &graph->instructions) {
        bool has_target = is_direct_branch(instruction);
        graph->steps[vector_index(&graph->instructions, instruction)] = (struct flow_step){
            .target = has_target ? flow_instruction_at(graph, instruction->target) : NO_ID,
            .table = NO_ID};
    }
}

// Bytes that we cannot decode may well be an instruction to a newer processor, so they go on.
bool flow_falls_through(const struct flow_graph *graph, uint32_t instruction)
{
    const struct instruction *own = &graph->instructions.items[instruction];
    return !flow_ends(own->flow) && !graph->steps[instruction].never_returns &&
           instruction + 1 < graph->instructions.count &&
           own[1].address == own->address + own->length;
}

static int compare_jumps(const void *first, const void *second)
{
    const struct jump *a = first, *b = second;
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

// The observed jumps that the code does not tell of, each once and in order.
static struct jumps find_new_jumps(const struct flow_graph *graph, const struct flow_hints *hints)
{
    struct jumps jumps = {0};
    if (!hints || !hints->branch_count)
        return jumps;
    SCOPED_MAP MAP(struct { struct jump key; }) seen = {0}, cases = {0};
    vector_each(table, &graph->tables)
        for (uint32_t i = 0; i < table->case_count; i++)
            map_entry(&cases, (struct jump){vector_index(&graph->tables, table),
                                            graph->cases.items[table->first_case + i]});
    for (size_t i = 0; i < hints->branch_count; i++) {
        struct jump jump = {flow_instruction_at(graph, hints->branches[i].from),
                            flow_instruction_at(graph, hints->branches[i].to)};
        if (jump.from == NO_ID || jump.to == NO_ID)
            continue;
        const struct instruction *from = &graph->instructions.items[jump.from];
        if (is_branch(from) && !from->has_target && !map_find(&seen, jump) &&
            !map_find(&cases, (struct jump){graph->steps[jump.from].table, jump.to}))
            vector_push(&jumps, map_entry(&seen, jump)->key);
    }
    vector_sort(&jumps, compare_jumps);
    return jumps;
}

static void split_into_blocks(struct flow_graph *graph, const struct jumps *observed)
{
    uint32_t count = graph->instructions.count;
    SCOPED_FREE bool *starts_block = allocate(count + 1, sizeof *starts_block);
    vector_each(part, &graph->parts)
        starts_block[part->first_instruction] = true;
    vector_each(target, &graph->cases)
        starts_block[*target] = true;
    vector_each(jump, observed)
        starts_block[jump->to] = true;
    for (uint32_t i = 0; i < count; i++) {
        if (graph->steps[i].target != NO_ID)
            starts_block[graph->steps[i].target] = true;
        if (is_branch(&graph->instructions.items[i]) || !flow_falls_through(graph, i))
            starts_block[i + 1] = true;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (starts_block[i])
            vector_push(&graph->blocks, (struct flow_block){.first_instruction = i});
        vector_last(&graph->blocks)->instruction_count++;
        graph->steps[i].block = graph->blocks.count - 1;
    }
}

static void connect_blocks(struct flow_graph *graph, const struct jumps *observed)
{
    size_t next = 0;
    vector_each(block, &graph->blocks) {
        uint32_t from = vector_index(&graph->blocks, block), last = flow_block_last(block);
        uint32_t target = graph->steps[last].target;
        block->first_edge = graph->edges.count;
        if (flow_falls_through(graph, last))
            vector_push(
                &graph->edges,
                (struct flow_edge){.from = from, .to = from + 1, .kind = EDGE_FALL_THROUGH});
        if (target != NO_ID)
            vector_push(&graph->edges, (struct flow_edge){.from = from,
                                                          .to = graph->steps[target].block,
                                                          .kind = EDGE_BRANCH});
        for (; next < observed->count && observed->items[next].from == last; next++)
            vector_push(&graph->edges,
                        (struct flow_edge){.from = from,
                                           .to = graph->steps[observed->items[next].to].block,
                                           .kind = EDGE_OBSERVED});
        block->edge_count = graph->edges.count - block->first_edge;
    }
}

static void mark_reachable_blocks(struct flow_graph *graph)
{
    SCOPED_FREE bool *is_table_done = allocate(graph->tables.count + 1, sizeof *is_table_done);
    SCOPED_VECTOR VECTOR(uint32_t) pending = {0};
    vector_push(&pending, flow_entry_block(graph));
    while (pending.count) {
        struct flow_block *block = &graph->blocks.items[pending.items[--pending.count]];
        if (block->is_reachable)
            continue;
        block->is_reachable = true;
        for (uint32_t i = 0; i < block->edge_count; i++)
            vector_push(&pending, graph->edges.items[block->first_edge + i].to);
        uint32_t id = graph->steps[flow_block_last(block)].table;
        if (id == NO_ID || is_table_done[id])
            continue;
        is_table_done[id] = true;
        const struct jump_table *table = &graph->tables.items[id];
        for (uint32_t i = 0; i < table->case_count; i++)
            vector_push(&pending, graph->steps[graph->cases.items[table->first_case + i]].block);
    }
}

void flow_create_blocks(struct flow_graph *graph, const struct flow_hints *hints)
{
    SCOPED_VECTOR struct jumps observed = find_new_jumps(graph, hints);
    split_into_blocks(graph, &observed);
    connect_blocks(graph, &observed);
    mark_reachable_blocks(graph);
}

void flow_from_instructions(const struct instruction *instructions, size_t count,
                            const struct flow_hints *hints, struct flow_graph *graph)
{
    *graph = (struct flow_graph){0};
    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        vector_push(&graph->instructions, instructions[i]);
    const struct instruction *last = &instructions[count - 1];
    struct symbol whole = {instructions->address,
                           last->address + last->length - instructions->address};
    vector_push(
        &graph->parts,
        (struct flow_part){.symbol = whole, .first_instruction = 0, .instruction_count = count});
    flow_create_steps(graph);
    flow_create_blocks(graph, hints);
}

void flow_graph_deinit(struct flow_graph *graph)
{
    free(graph->parts.items);
    free(graph->instructions.items);
    free(graph->steps);
    free(graph->blocks.items);
    free(graph->edges.items);
    free(graph->tables.items);
    free(graph->cases.items);
    *graph = (struct flow_graph){0};
}
