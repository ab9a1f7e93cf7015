// Each part is decoded straight through, and control is then followed over the result. Nearly
// always the two agree. Where they do not, the function is read again with what was learnt.
#include "code/flow/private.h"

enum {
    // Each round gets past one more block of data on every path. What is still misread after
    // these is listed as objdump would list it.
    MAX_ROUNDS = 16,
    MAX_PARTS = 1024, // -fbasic-block-sections=all makes one of each block
};

struct sweeps {
    struct sweep *items; // the main part first
    size_t count, capacity;
};

struct reading {
    struct flow_reader *reader;
    struct sweeps sweeps;
    size_t followed_count; // of the sweeps whose branches have been followed
    uint64_t size;         // of all parts that were found, in bytes
    struct addresses starts;
    MAP(struct { code_address key; }) tried; // as addresses in cold parts
};

struct error *flow_reader_create(struct image *image, struct flow_reader **reader)
{
    struct decoder *decoder = NULL;
    TRY(decoder_create(image_architecture(image), SYNTAX_NONE, &decoder));
    *reader = allocate(1, sizeof **reader);
    **reader = (struct flow_reader){
        .image = image, .architecture = image_architecture(image), .decoder = decoder};
    return NULL;
}

void flow_reader_destroy(struct flow_reader *reader)
{
    if (!reader)
        return;
    decoder_destroy(reader->decoder);
    map_deinit(&reader->callees);
    free(reader);
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const code_address *)a, *(const code_address *)b);
}

static int compare_sweeps(const void *a, const void *b)
{
    return COMPARE(((const struct sweep *)a)->symbol.start,
                   ((const struct sweep *)b)->symbol.start);
}

static bool overlaps_a_part(const struct reading *reading, struct symbol symbol)
{
    vector_each(sweep, &reading->sweeps)
        if (symbol_covers(&sweep->symbol, symbol.start) ||
            symbol_covers(&symbol, sweep->symbol.start))
            return true;
    return false;
}

static bool is_too_large(const struct reading *reading)
{
    return reading->size > MAX_FUNCTION_MIB << 20;
}

static bool add_part(struct reading *reading, struct symbol symbol)
{
    if (reading->sweeps.count == MAX_PARTS || overlaps_a_part(reading, symbol))
        return false;
    reading->size = saturating_add(reading->size, sweep_size(reading->reader, symbol));
    if (is_too_large(reading))
        return false;
    struct sweep sweep = {symbol};
    sweep_decode(reading->reader, &reading->starts, &sweep);
    if (sweep.instructions.count)
        vector_push(&reading->sweeps, sweep);
    return sweep.instructions.count > 0;
}

static bool add_cold_part_at(struct reading *reading, code_address address, bool is_case)
{
    if (overlaps_a_part(reading, (struct symbol){address, 1}) || map_find(&reading->tried, address))
        return false;
    map_entry(&reading->tried, address);
    struct symbol part;
    return find_cold_part(reading->reader, &reading->sweeps.items[0].symbol, address, is_case,
                          &part) &&
           add_part(reading, part);
}

static void add_parent(struct reading *reading)
{
    const struct sweep cold = reading->sweeps.items[0];
    struct symbol parent;
    if (find_parent(reading->reader, &cold, &parent) && add_part(reading, parent)) {
        reading->sweeps.items[0] = reading->sweeps.items[1];
        reading->sweeps.items[1] = cold;
    }
}

// Named parts lead on to others, by a jump or, where the linker removed that, by running into them.
static void add_cold_parts(struct reading *reading)
{
    for (; reading->followed_count < reading->sweeps.count; reading->followed_count++) {
        const struct sweep from = reading->sweeps.items[reading->followed_count];
        if (reading->followed_count && !from.symbol.raw_name)
            continue;
        vector_each(instruction, &from.instructions)
            if (is_direct_branch(instruction) && !symbol_covers(&from.symbol, instruction->target))
                add_cold_part_at(reading, instruction->target, false);
        const struct instruction *last = vector_last(&from.instructions);
        if (from.symbol.raw_name && (last->flow == FLOW_CONDITIONAL || last->flow == FLOW_NEXT))
            add_cold_part_at(reading, from.symbol.start + from.symbol.size, false);
    }
}

static void join_sweeps(const struct sweeps *sweeps, struct flow_graph *graph)
{
    SCOPED_FREE struct sweep *sorted = reallocate(NULL, sweeps->count, sizeof *sorted);
    size_t total = 0;
    for (size_t i = 0; i < sweeps->count; i++) {
        sorted[i] = sweeps->items[i];
        total += sorted[i].instructions.count;
    }
    qsort(sorted, sweeps->count, sizeof *sorted, compare_sweeps);
    vector_reserve(&graph->instructions, total);
    for (const struct sweep *sweep = sorted; sweep < sorted + sweeps->count; sweep++) {
        if (sweep->symbol.start == sweeps->items[0].symbol.start)
            graph->main_part = graph->parts.count;
        vector_push(&graph->parts,
                    (struct flow_part){.symbol = sweep->symbol,
                                       .first_instruction = graph->instructions.count,
                                       .instruction_count = sweep->instructions.count});
        memcpy(graph->instructions.items + graph->instructions.count, sweep->instructions.items,
               sweep->instructions.count * sizeof *sweep->instructions.items);
        graph->instructions.count += sweep->instructions.count;
    }
}

// Decodes again, or adds cold parts, as the targets require. Gives whether anything changed.
static bool learn(struct reading *reading, const struct unexpected_targets *unexpected)
{
    bool has_changed = unexpected->starts.count > 0;
    if (has_changed) {
        vector_each(start, &unexpected->starts)
            vector_push(&reading->starts, *start);
        vector_sort(&reading->starts, compare_addresses);
        vector_each(sweep, &reading->sweeps)
            sweep_decode(reading->reader, &reading->starts, sweep);
    }
    vector_each(address, &unexpected->outside)
        has_changed |= add_cold_part_at(reading, *address, true);
    add_cold_parts(reading);
    return has_changed;
}

static void read_parts(struct reading *reading, struct flow_graph *graph)
{
    bool has_changed = true;
    for (unsigned round = 1; has_changed && !is_too_large(reading); round++) {
        struct unexpected_targets unexpected = {0};
        flow_graph_deinit(graph);
        join_sweeps(&reading->sweeps, graph);
        flow_create_steps(graph);
        flow_walk(reading->reader, graph, &unexpected);
        has_changed = round < MAX_ROUNDS && learn(reading, &unexpected);
        vector_deinit(&unexpected.starts);
        vector_deinit(&unexpected.outside);
    }
}

bool flow_read(struct flow_reader *reader, struct symbol function, const struct flow_hints *hints,
               struct flow_graph *graph)
{
    *graph = (struct flow_graph){0};
    struct reading reading = {reader};
    for (size_t i = 0; hints && i < hints->start_count; i++)
        vector_push(&reading.starts, hints->starts[i]);
    for (size_t i = 0; hints && i < hints->branch_count; i++) {
        vector_push(&reading.starts, hints->branches[i].from);
        vector_push(&reading.starts, hints->branches[i].to);
    }
    vector_sort(&reading.starts, compare_addresses);

    if (add_part(&reading, function)) {
        add_parent(&reading);
        add_cold_parts(&reading);
        read_parts(&reading, graph);
    }
    if (is_too_large(&reading))
        flow_graph_deinit(graph);
    else if (graph->parts.count)
        flow_create_blocks(graph, hints);
    vector_each(sweep, &reading.sweeps)
        vector_deinit(&sweep->instructions);
    vector_deinit(&reading.sweeps);
    vector_deinit(&reading.starts);
    map_deinit(&reading.tried);
    return !is_too_large(&reading);
}
