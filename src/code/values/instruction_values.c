// The values of one instruction.
#include "code/values/builder.h"

static bool add_multiple(const struct value_graph *graph, struct linear *sum, uint32_t input,
                         int64_t factor)
{
    return input != NO_VALUE && linear_add(sum, &value_at(graph, input)->form, factor);
}

static bool is_constant(const struct value_graph *graph, uint32_t id, int64_t *constant)
{
    *constant = value_at(graph, id)->form.constant;
    return !value_at(graph, id)->form.count;
}

static bool find_result_form(const struct value_graph *graph, const struct value *value,
                             struct linear *form)
{
    uint32_t a = value->inputs[0], b = value->inputs[1];
    int64_t constant = 0;
    switch (value->operation) {
    case OPERATION_COPY:
    case OPERATION_EXTEND_SIGN: return value->source_size >= 4 && add_multiple(graph, form, a, 1);
    case OPERATION_ADD: return add_multiple(graph, form, a, 1) && add_multiple(graph, form, b, 1);
    case OPERATION_SUBTRACT:
        return add_multiple(graph, form, a, 1) && add_multiple(graph, form, b, -1);
    case OPERATION_MULTIPLY:
        return is_constant(graph, b, &constant)
                   ? add_multiple(graph, form, a, constant)
                   : is_constant(graph, a, &constant) && add_multiple(graph, form, b, constant);
    case OPERATION_SHIFT_LEFT:
        return is_constant(graph, b, &constant) &&
               add_multiple(graph, form, a, (int64_t)(1ULL << (constant & 63)));
    case OPERATION_AND: return a == b && add_multiple(graph, form, a, 1);
    case OPERATION_XOR:
        form->constant = -1;
        return is_constant(graph, b, &constant) && constant == -1 &&
               add_multiple(graph, form, a, -1);
    default: return false;
    }
}

static bool find_form(const struct value_graph *graph, const struct value *value,
                      struct linear *form)
{
    *form = (struct linear){.constant = value->constant};
    switch (value->kind) {
    case VALUE_CONSTANT: return true;
    case VALUE_ADDRESS:
        return add_multiple(graph, form, value->inputs[0], 1) &&
               add_multiple(graph, form, value->inputs[1], value->scale);
    case VALUE_RELOAD: return add_multiple(graph, form, value->inputs[0], 1);
    case VALUE_RESULT: return value->is_exact && find_result_form(graph, value, form);
    default: return false;
    }
}

uint32_t add_value(struct value_graph *graph, struct value value)
{
    if (!find_form(graph, &value, &value.form))
        value.form = linear_of(graph->values.count);
    vector_push(&graph->values, value);
    return graph->values.count - 1;
}

static struct value made_by(const struct value_graph *graph, uint32_t instruction,
                            enum value_kind kind, uint8_t size)
{
    return (struct value){.kind = kind,
                          .block = graph->flow->steps[instruction].block,
                          .instruction = instruction,
                          .size = size};
}

static void add_input(struct value *value, uint32_t input)
{
    if (value->input_count < MOST_INPUTS)
        value->inputs[value->input_count++] = input;
}

static uint32_t add_address(struct value_builder *builder, uint32_t instruction, uint8_t size)
{
    const struct memory_operand *memory = &builder->graph->operands[instruction].memory;
    struct value address = made_by(builder->graph, instruction, VALUE_ADDRESS, size);
    uint32_t base = memory->base ? builder->held[memory->base] : VALUE_OF_ZERO;
    uint32_t index = memory->index ? builder->held[memory->index] : VALUE_OF_ZERO;
    address.scale = memory->scale;
    address.constant = memory->offset;
    if (memory->is_thread_local && !memory->index) {
        index = VALUE_OF_THREAD;
        address.scale = 1;
    }
    add_input(&address, memory->is_relative ? VALUE_OF_BIAS : base);
    add_input(&address, index);
    return add_value(builder->graph, address);
}

// `slot` is what the stack slot holds, or NULL if the address is none.
static uint32_t add_load(struct value_graph *graph, uint32_t instruction, uint32_t *slot)
{
    bool is_known = slot && *slot != NO_VALUE;
    struct value load = made_by(graph, instruction, is_known ? VALUE_RELOAD : VALUE_LOAD,
                                graph->operands[instruction].memory.size);
    add_input(&load, is_known ? *slot : graph->instructions[instruction].address);
    uint32_t id = add_value(graph, load);
    if (slot && !is_known)
        *slot = id;
    return id;
}

static uint32_t source_value(struct value_builder *builder, uint32_t instruction,
                             const struct operand *source)
{
    if (source->kind == OPERAND_MEMORY)
        return builder->graph->instructions[instruction].loaded;
    if (source->kind == OPERAND_REGISTER)
        return builder->held[source->number];
    return add_value(builder->graph, (struct value){.kind = VALUE_CONSTANT,
                                                    .constant = source->constant,
                                                    .block = NO_ID,
                                                    .instruction = NO_ID,
                                                    .size = sizeof source->constant});
}

// A copy that changes no bit makes no new value.
static bool is_plain_copy(const struct operands *operands)
{
    const struct operand *source = &operands->sources[0];
    if (operands->operation != OPERATION_COPY || source->kind == OPERAND_NONE ||
        operands->sources[1].kind != OPERAND_NONE)
        return false;
    if (source->kind == OPERAND_CONSTANT)
        return operands->size != 4 || source->constant >= 0;
    return !operands->is_exact || !operands->result || source->kind == OPERAND_MEMORY ||
           source->size == 8;
}

static uint32_t add_result(struct value_builder *builder, uint32_t instruction)
{
    struct value_graph *graph = builder->graph;
    const struct operands *operands = &graph->operands[instruction];
    if (operands->operation == OPERATION_ADDRESS)
        return add_address(builder, instruction, operands->size);
    if (is_plain_copy(operands) && (operands->size >= 4 || !operands->result))
        return source_value(builder, instruction, &operands->sources[0]);

    struct value result = made_by(graph, instruction, VALUE_RESULT, operands->size);
    result.operation = operands->operation;
    result.is_exact = operands->is_exact;
    result.source_size = operands->sources[0].size;
    for (int i = 0; result.is_exact && i < 2 && operands->sources[i].kind != OPERAND_NONE; i++)
        add_input(&result, source_value(builder, instruction, &operands->sources[i]));
    if (!result.is_exact && operands->memory.is_read)
        add_input(&result, graph->instructions[instruction].loaded);
    for (uint64_t left = result.is_exact ? 0 : operands->reads; left; left &= left - 1)
        add_input(&result, builder->held[__builtin_ctzll(left)]);
    return add_value(graph, result);
}

static void add_returned(struct value_builder *builder, uint32_t instruction)
{
    static const uint8_t returning[] = {REGISTER_RAX, REGISTER_RDX, FIRST_VECTOR_REGISTER};
    struct value_graph *graph = builder->graph;
    for (uint64_t left = graph->operands[instruction].writes; left; left &= left - 1)
        builder->held[__builtin_ctzll(left)] = NO_VALUE;
    for (size_t i = 0; i < ARRAY_LENGTH(returning); i++)
        builder->held[returning[i]] =
            add_value(graph, made_by(graph, instruction, VALUE_RETURNED, 8));
}

// Two general registers never get one value, as they would from a division.
static void write_registers(struct value_builder *builder, uint32_t instruction, uint32_t result)
{
    const struct operands *operands = &builder->graph->operands[instruction];
    for (uint64_t left = operands->writes; left; left &= left - 1) {
        unsigned number = __builtin_ctzll(left);
        uint32_t written = result;
        if (is_general_register(number) && number != operands->result) {
            struct value other = *value_at(builder->graph, result);
            other.is_exact = false;
            written = other.kind == VALUE_RESULT ? add_value(builder->graph, other) : NO_VALUE;
        }
        builder->held[number] = written;
    }
}

bool may_spoil_slots(const struct value_graph *graph, uint32_t instruction)
{
    uint64_t bases = register_bit(REGISTER_RSP) | register_bit(REGISTER_RBP);
    return (graph->operands[instruction].writes & bases) ||
           graph->flow->instructions.items[instruction].flow == FLOW_CALL;
}

bool spoils_slot(const struct value_graph *graph, uint32_t instruction,
                 const struct stack_slot *slot)
{
    return (graph->operands[instruction].writes & register_bit(slot->base)) ||
           (slot->may_escape && graph->flow->instructions.items[instruction].flow == FLOW_CALL);
}

void add_instruction_values(struct value_builder *builder, uint32_t instruction)
{
    struct value_graph *graph = builder->graph;
    const struct operands *operands = &graph->operands[instruction];
    struct instruction_values *values = &graph->instructions[instruction];
    memcpy(values->before, builder->held, sizeof values->before);
    if (operands->reads & register_bit(REGISTER_FLAGS))
        values->condition = builder->held[REGISTER_FLAGS];

    uint32_t *slot = NULL;
    if (operands_touch_memory(operands)) {
        uint32_t id = stack_slot_of(&builder->slots, &operands->memory);
        slot = id == NO_ID ? NULL : &builder->held[REGISTER_COUNT + id];
        values->uses_slot = slot;
        values->address = add_address(builder, instruction, 8);
    }
    if (operands->memory.is_read)
        values->loaded = add_load(graph, instruction, slot);

    bool calls = graph->flow->instructions.items[instruction].flow == FLOW_CALL;
    if (calls) {
        add_returned(builder, instruction);
    } else if (operands->writes || operands->memory.is_written) {
        values->result = add_result(builder, instruction);
        write_registers(builder, instruction, values->result);
    }
    if (operands->memory.is_written) {
        values->stored = values->result;
        if (slot)
            *slot = values->stored;
    }
    if (!may_spoil_slots(graph, instruction))
        return;
    vector_each(spoilt, &builder->slots) {
        if (spoils_slot(graph, instruction, spoilt))
            builder->held[REGISTER_COUNT + vector_index(&builder->slots, spoilt)] = NO_VALUE;
    }
}
