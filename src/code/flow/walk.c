// Visits each instruction once, breadth first so that the paths back to the entry are short.
#include "code/flow/jump_tables.h"

#include <elf.h>

struct arrival {
    uint32_t at, from;
};

struct queue {
    struct arrival *items;
    size_t count, capacity, next;
};

struct walk {
    struct flow_graph *graph;
    struct unexpected_targets *unexpected;
    struct slicer slicer;
    struct table_reader tables;
    bool *is_visited;
    struct queue sure;
    struct queue doubtful; // from a call, which may never return, to code that is also jumped to
    VECTOR(uint32_t) unexplained; // indirect jumps without a table
    bool is_from_entry;           // else this may be data, whose jumps mean nothing
    bool forms_pairs;
};

static void go_through_table(struct walk *walk, uint32_t jump, uint32_t id, bool is_new)
{
    walk->graph->steps[jump].table = id;
    const struct jump_table *table = &walk->graph->tables.items[id];
    for (uint32_t i = 0; is_new && i < table->case_count; i++) {
        uint32_t target = walk->graph->cases.items[table->first_case + i];
        walk->slicer.is_target[target] = true;
        vector_push(&walk->sure, (struct arrival){target, jump});
    }
}

static void follow_indirect_jump(struct walk *walk, uint32_t jump)
{
    struct table_access access;
    size_t table_count = walk->graph->tables.count;
    uint32_t id = slicer_find_table(&walk->slicer, jump, &access)
                      ? table_reader_add(&walk->tables, access)
                      : NO_ID;
    if (id != NO_ID)
        go_through_table(walk, jump, id, id == table_count);
    else if (!walk->graph->instructions.items[jump].has_reference)
        vector_push(&walk->unexplained, jump);
}

// To avoid errata of the Cortex-A53, linkers move one instruction out of line between two jumps.
//
//         b    veneer          veneer:  ldr x0, [x1]
//     1:  add  x0, x0, #1               b   1b
static bool is_erratum_veneer(const struct walk *walk, uint32_t id)
{
    struct flow_reader *reader = walk->slicer.reader;
    const struct instruction *jump = &walk->graph->instructions.items[id];
    if (reader->architecture.machine != EM_AARCH64 || jump->flow != FLOW_JUMP)
        return false;
    struct instruction back = {0};
    struct bytes code = image_bytes(reader->image, jump->target + jump->length);
    if (code.size)
        decoder_decode(reader->decoder, code, jump->target + jump->length, &back);
    return back.flow == FLOW_JUMP && back.target == jump->address + jump->length &&
           flow_instruction_at(walk->graph, back.target) == id + 1;
}

static void follow_direct_jump(struct walk *walk, uint32_t jump)
{
    code_address address = walk->graph->instructions.items[jump].target;
    uint32_t id = walk->graph->steps[jump].target;
    if (id == NO_ID) {
        if (is_erratum_veneer(walk, jump)) {
            walk->graph->steps[jump].target = jump + 1;
            vector_push(&walk->sure, (struct arrival){jump + 1, jump});
        }
        return;
    }
    const struct instruction *target = &walk->graph->instructions.items[id];
    if (target->address == address || skips_prefixes(walk->slicer.reader, target, address))
        vector_push(&walk->sure, (struct arrival){id, jump});
    else if (walk->is_from_entry && !walk->is_visited[id])
        vector_push(&walk->unexpected->starts, address);
}

static void complete_address(struct walk *walk, uint32_t id)
{
    struct instruction *instruction = &walk->graph->instructions.items[id];
    code_address address = 0;
    if (!slicer_complete_address(&walk->slicer, id, &address))
        return;
    if (instruction->flow == FLOW_NEXT) {
        instruction->has_reference = true;
        instruction->reference = address;
        return;
    }
    instruction->has_target = true;
    instruction->target = address;
    if (instruction->flow == FLOW_JUMP)
        walk->graph->steps[id].target = flow_instruction_at(walk->graph, address);
}

static void walk_from(struct walk *walk, struct arrival arrival)
{
    for (; !walk->is_visited[arrival.at]; arrival = (struct arrival){arrival.at + 1, arrival.at}) {
        uint32_t id = arrival.at;
        const struct instruction *instruction = &walk->graph->instructions.items[id];
        walk->is_visited[id] = true;
        walk->slicer.previous[id] = arrival.from;
        if (walk->forms_pairs)
            complete_address(walk, id);
        if (is_branch(instruction))
            (instruction->has_target ? follow_direct_jump : follow_indirect_jump)(walk, id);
        if (!flow_falls_through(walk->graph, id) || instruction->flow == FLOW_INVALID)
            return;
        bool may_be_unrelated =
            walk->slicer.is_target[id + 1] || instruction[1].traits & TRAIT_PADDING;
        if (instruction->flow == FLOW_CALL && may_be_unrelated) {
            vector_push(&walk->doubtful, (struct arrival){id + 1, id});
            return;
        }
    }
}

static void walk_queued(struct walk *walk)
{
    for (;;) {
        struct queue *queue = walk->sure.next < walk->sure.count ? &walk->sure : &walk->doubtful;
        if (queue->next == queue->count)
            return;
        walk_from(walk, queue->items[queue->next++]);
    }
}

static bool has_unvisited_code(const struct walk *walk)
{
    vector_each(instruction, &walk->graph->instructions)
        if (!walk->is_visited[vector_index(&walk->graph->instructions, instruction)] &&
            !(instruction->traits & TRAIT_PADDING))
            return true;
    return false;
}

// Where jumps lead nowhere that we know and code is left over, they may be computed gotos:
//
//     static void *labels[] = {&&add, &&sub, &&halt};
//     goto *ip->handler;       an address that was taken from `labels` long before
static void try_labels(struct walk *walk)
{
    if (!walk->unexplained.count || !has_unvisited_code(walk))
        return;
    size_t table_count = walk->graph->tables.count;
    uint32_t id = table_reader_add_labels(&walk->tables, &walk->slicer);
    for (size_t i = 0; id != NO_ID && i < walk->unexplained.count; i++) {
        go_through_table(walk, walk->unexplained.items[i], id, id == table_count && i == 0);
        walk_queued(walk);
    }
}

void flow_walk(struct flow_reader *reader, struct flow_graph *graph,
               struct unexpected_targets *unexpected)
{
    uint32_t count = graph->instructions.count;
    struct walk walk = {.graph = graph,
                        .unexpected = unexpected,
                        .is_visited = allocate(count, sizeof *walk.is_visited),
                        .is_from_entry = true,
                        .forms_pairs = forms_addresses_in_pairs(reader->architecture)};
    slicer_init(&walk.slicer, reader, graph);
    table_reader_init(&walk.tables, reader, graph, unexpected);
    for (uint32_t i = 0; i < count; i++)
        if (graph->steps[i].target != NO_ID)
            walk.slicer.is_target[graph->steps[i].target] = true;

    walk_from(&walk,
              (struct arrival){graph->parts.items[graph->main_part].first_instruction, NO_ID});
    walk_queued(&walk);
    try_labels(&walk);
    walk.is_from_entry = false;
    for (uint32_t i = 0; i < count; i++) {
        walk_from(&walk, (struct arrival){i, NO_ID});
        walk_queued(&walk);
    }
    table_reader_finish(&walk.tables);
    mark_calls_that_never_return(reader, graph, walk.slicer.is_target);

    slicer_deinit(&walk.slicer);
    free(walk.is_visited);
    free(walk.sure.items);
    free(walk.doubtful.items);
    free(walk.unexplained.items);
}
