#include "code/variables/holdings.h"

#include "code/frames/unwind.h"

enum {
    MOST_STEPS = 1 << 26, // each binding takes one for each of its instructions
    DWARF_RBP = 6,
    DWARF_RSP = 7
};

static bool holds_at(const struct holdings *holdings, const struct binding *binding,
                     uint32_t instruction)
{
    return instruction >= binding->first_instruction && instruction < binding->end_instruction &&
           (!binding->needs_scope || binding_is_in_scope(holdings->bindings, binding, instruction));
}

// After `struct state *s = opaque`, one register is both. The larger target tells more.
static uint64_t merit_of(const struct holdings *holdings, const struct binding *binding,
                         uint32_t instruction)
{
    struct type *type = binding->content->type;
    const struct type *target =
        type_is_pointer(type) ? type_target(&holdings->expressions->types, type) : NULL;
    uint64_t size = !target                       ? 0
                    : target->kind == TYPE_RECORD ? target->size
                                                  : target->kind != TYPE_UNKNOWN;
    return (uint64_t)!binding->is_weak << 63 |
           (uint64_t)binding_is_in_scope(holdings->bindings, binding, instruction) << 62 |
           (uint64_t)!binding->offset << 61 | (uint32_t)size;
}

// Of equals, the variable of the inner scope is the one on the instruction's line.
static const struct binding *better(const struct holdings *holdings, const struct binding *a,
                                    const struct binding *b, uint32_t instruction)
{
    if (!a || !b)
        return a ?: b;
    uint64_t first = merit_of(holdings, a, instruction),
             second = merit_of(holdings, b, instruction);
    return first > second || (first == second && a > b) ? a : b;
}

static const struct binding *binding_numbered(const struct holdings *holdings, uint32_t id)
{
    return id == NO_ID ? NULL : &holdings->bindings->in_registers.items[id];
}

static const struct binding *pointer_in(const struct holdings *holdings, unsigned number,
                                        uint32_t instruction)
{
    return binding_numbered(holdings, holdings->pointers[instruction][number]);
}

const struct binding *displaced_base_of(const struct holdings *holdings, uint32_t instruction)
{
    return binding_numbered(holdings, holdings->displaced_bases[instruction]);
}

// These are described as the address of each variable that is found from them.
static bool points_at_frame(const struct value_graph *graph, unsigned number, uint32_t instruction)
{
    const struct value *value =
        value_at(graph, graph->instructions[instruction].before[REGISTER_RBP]);
    return number == REGISTER_RSP ||
           (number == REGISTER_RBP && value->instruction != NO_ID &&
            (graph->operands[value->instruction].writes & register_bit(REGISTER_RSP)));
}

static void keep_better(const struct holdings *holdings, uint32_t *kept,
                        const struct binding *binding, uint32_t instruction)
{
    if (better(holdings, binding, binding_numbered(holdings, *kept), instruction) == binding)
        *kept = vector_index(&holdings->bindings->in_registers, binding);
}

static void add_holder(struct holdings *holdings, const struct binding *binding,
                       uint32_t instruction)
{
    unsigned number = binding->number;
    if (!type_is_pointer(binding->content->type)) {
        holdings->is_integer[holdings->graph->instructions[instruction].before[number]] = true;
    } else if (!points_at_frame(holdings->graph, number, instruction)) {
        keep_better(holdings, &holdings->pointers[instruction][number], binding, instruction);
        if (binding->offset && number == holdings->graph->operands[instruction].memory.base)
            keep_better(holdings, &holdings->displaced_bases[instruction], binding, instruction);
    }
}

static void list_registers(struct holdings *holdings)
{
    size_t count = holdings->graph->flow->instructions.count, steps = 0;
    holdings->pointers = (void *)allocate_ids(count * ARRAY_LENGTH(*holdings->pointers));
    holdings->displaced_bases = allocate_ids(count);
    holdings->is_integer = allocate(holdings->graph->values.count, sizeof *holdings->is_integer);
    vector_each(binding, &holdings->bindings->in_registers) {
        const struct type *type = binding->content->type;
        bool is_as_wide = type->kind == TYPE_SCALAR && type->size == POINTER_SIZE;
        if (!is_general_register(binding->number) || !(type_is_pointer(type) || is_as_wide))
            continue;
        for (uint32_t i = binding->first_instruction;
             i < binding->end_instruction && steps++ < MOST_STEPS; i++) {
            if (holds_at(holdings, binding, i))
                add_holder(holdings, binding, i);
        }
    }
}

static uint64_t order_of(const struct value_graph *graph, const struct binding *binding,
                         uint32_t instruction)
{
    uint64_t rank = graph->digraph.rank[graph->flow->steps[instruction].block];
    return (uint64_t)binding->is_weak << 63 | rank << 32 | instruction;
}

static void list_first_holders(struct holdings *holdings)
{
    const struct value_graph *graph = holdings->graph;
    holdings->first_holders = allocate(graph->values.count, sizeof *holdings->first_holders);
    for (uint32_t i = 0; i < graph->flow->instructions.count; i++) {
        for (unsigned number = REGISTER_RAX; number <= GENERAL_REGISTERS; number++) {
            const struct binding *binding = pointer_in(holdings, number, i);
            uint32_t value = graph->instructions[i].before[number];
            struct first_holder *first = &holdings->first_holders[value];
            // A null pointer may share its register with a count that begins at zero.
            if (binding && value != NO_VALUE && value_at(graph, value)->form.count &&
                (!first->binding ||
                 order_of(graph, binding, i) < order_of(graph, first->binding, first->instruction)))
                *first = (struct first_holder){binding, i};
        }
    }
}

static void list_memory(struct holdings *holdings)
{
    const struct flow_graph *flow = holdings->graph->flow;
    SCOPED_VECTOR VECTOR(struct arc) arcs = {0};
    vector_each(binding, &holdings->bindings->in_memory) {
        // The store that begins it may end the block before.
        for (uint32_t block = flow->steps[MAXIMUM(binding->first_instruction, 1) - 1].block;
             block <= flow->steps[binding->end_instruction - 1].block &&
             arcs.count < MOST_STEPS / 16;
             block++)
            vector_push(&arcs,
                        (struct arc){block, vector_index(&holdings->bindings->in_memory, binding)});
    }
    holdings->memory_of_blocks = adjacency_from(flow->blocks.count, arcs.items, arcs.count, false);
}

static void list_beginnings(struct holdings *holdings)
{
    SCOPED_VECTOR VECTOR(struct arc) arcs = {0};
    vector_each(binding, &holdings->bindings->in_registers)
        vector_push(&arcs, (struct arc){binding->first_instruction,
                                        vector_index(&holdings->bindings->in_registers, binding)});
    holdings->begun_in_registers = adjacency_from(holdings->graph->flow->instructions.count + 1,
                                                  arcs.items, arcs.count, false);
}

void holdings_init(struct holdings *holdings)
{
    holdings->frames = inferred_frames_create();
    list_registers(holdings);
    list_first_holders(holdings);
    list_memory(holdings);
    list_beginnings(holdings);
}

void holdings_deinit(struct holdings *holdings)
{
    inferred_frames_destroy(holdings->frames);
    free(holdings->pointers);
    free(holdings->displaced_bases);
    free(holdings->is_integer);
    free(holdings->first_holders);
    adjacency_deinit(&holdings->memory_of_blocks);
    adjacency_deinit(&holdings->begun_in_registers);
}

const struct binding *pointer_holding(const struct holdings *holdings, uint32_t value,
                                      uint32_t instruction)
{
    const struct value_graph *graph = holdings->graph;
    const struct memory_operand *memory = &graph->operands[instruction].memory;
    const struct binding *best = NULL;
    // A pointer to the lowest variable equals the stack pointer, but does not lead to the others.
    if (!value_at(graph, value)->form.count ||
        (memory->base == REGISTER_RSP &&
         value == graph->instructions[instruction].before[REGISTER_RSP]))
        return NULL;
    for (unsigned number = REGISTER_RAX; number <= GENERAL_REGISTERS; number++) {
        if (graph->instructions[instruction].before[number] == value &&
            (value != NO_VALUE || number == memory->base))
            best = better(holdings, best, pointer_in(holdings, number, instruction), instruction);
    }
    return best;
}

const struct binding *variable_in_register(const struct holdings *holdings, unsigned number,
                                           uint32_t instruction)
{
    const struct binding *best = NULL;
    vector_each(binding, &holdings->bindings->in_registers) {
        if (binding->number == number && !binding->offset &&
            holds_at(holdings, binding, instruction) && expression_is_named(binding->content))
            best = better(holdings, best, binding, instruction);
    }
    return best;
}

bool distance_from_frame(const struct holdings *holdings, uint32_t instruction, unsigned number,
                         uint32_t frame, int64_t *distance)
{
    const struct value_graph *graph = holdings->graph;
    struct unwind_rule rule = {0};
    if (number == CALL_FRAME_ADDRESS && value_at(graph, frame)->kind == VALUE_GIVEN) {
        *distance = POINTER_SIZE; // of the return address
        return true;
    }
    if (number == CALL_FRAME_ADDRESS) {
        if (!image_unwind_rule(holdings->image,
                               graph->flow->instructions.items[instruction].address, false,
                               holdings->frames, &rule) ||
            rule.cfa_is_expression || rule.cfa_is_saved ||
            (rule.cfa_register != DWARF_RSP && rule.cfa_register != DWARF_RBP))
            return false;
        number = rule.cfa_register == DWARF_RSP ? REGISTER_RSP : REGISTER_RBP;
    }
    uint32_t base = graph->instructions[instruction].before[number];
    bool is_constant =
        linear_distance(&value_at(graph, base)->form, &value_at(graph, frame)->form, distance);
    *distance = wrapping_add(*distance, rule.cfa_value);
    return is_constant;
}

static bool only_stores(const struct operands *operands)
{
    return operands->memory.is_written && !operands->memory.is_read &&
           !(operands->writes & register_bit(REGISTER_RSP));
}

// A variable's place in the frame begins after the store that puts it there. A place that ends with
// a store is overwritten, unless the variable goes on in the register that was stored.
static bool is_touched(const struct holdings *holdings, const struct binding *binding,
                       uint32_t instruction)
{
    const struct operands *operands = &holdings->graph->operands[instruction];
    if (binding->needs_scope || !only_stores(operands))
        return holds_at(holdings, binding, instruction);
    if (binding->end_instruction != instruction + 1)
        return holds_at(holdings, binding, instruction + 1);
    each_neighbour(id, &holdings->begun_in_registers, instruction + 1) {
        const struct binding *next = binding_numbered(holdings, *id);
        if ((operands->reads & register_bit(next->number)) &&
            expression_root(next->content) == expression_root(binding->content))
            return true;
    }
    return false;
}

const struct expression *variable_in_frame(const struct holdings *holdings, uint32_t instruction,
                                           uint32_t frame, struct displacement at, bool *is_weak)
{
    const struct binding *best = NULL;
    unsigned number = NO_REGISTER;
    int64_t base = 0;
    uint64_t inside = 0;
    bool has_base = false;
    each_neighbour(id, &holdings->memory_of_blocks,
                   holdings->graph->flow->steps[instruction].block) {
        const struct binding *binding = &holdings->bindings->in_memory.items[*id];
        if (!is_touched(holdings, binding, instruction))
            continue;
        if (binding->number != number)
            has_base = distance_from_frame(holdings, instruction, binding->number, frame, &base);
        number = binding->number;
        uint64_t distance = (uint64_t)at.offset - (uint64_t)base - (uint64_t)binding->offset;
        if (has_base && distance < MAXIMUM(binding->size, 1) &&
            better(holdings, best, binding, instruction) == binding)
            best = binding, inside = distance + binding->part_offset;
    }
    if (!best)
        return NULL;
    *is_weak = best->is_weak;
    return expression_within(holdings->expressions, best->content,
                             (struct displacement){(int64_t)inside, at.step},
                             holdings->graph->operands[instruction].memory.size);
}
