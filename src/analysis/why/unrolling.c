#include "analysis/why/unrolling.h"

#include "base/text.h"

static const struct memory_operand *memory_of(const struct evidence *evidence, uint32_t instruction)
{
    return &evidence->values->operands[instruction].memory;
}

static struct debug_location location_of(const struct evidence *evidence, uint32_t instruction)
{
    return debug_info_location(evidence->analysis->image,
                               evidence_instruction(evidence, instruction)->address);
}

bool have_same_source(const struct evidence *evidence, uint32_t a, uint32_t b)
{
    struct debug_location first = location_of(evidence, a), second = location_of(evidence, b);
    return first.position.line && first.position.line == second.position.line &&
           first.position.column == second.position.column && first.scope == second.scope;
}

// Optimisers drop the line of some copies, or give them that of the loop statement.
static bool may_be_copy(const struct evidence *evidence, uint32_t a, uint32_t b)
{
    uint32_t line = evidence_position(evidence, a).line;
    return !line || have_same_source(evidence, a, b) ||
           (line == evidence->spot->position.line && line != evidence_position(evidence, b).line);
}

static int64_t residue(const struct moving_access *access, int64_t shift)
{
    int64_t length = llabs(access->step);
    return ((access->offset + shift) % length + length) % length;
}

// Those of a stream that go the same way as `access`, one for each place within the step.
static void list_alike(const struct evidence *evidence, const moving_list *moving,
                       const struct moving_access *access, bool wants_same_source,
                       moving_list *alike)
{
    const struct memory_operand *memory = memory_of(evidence, access->instruction);
    vector_each(other, moving) {
        bool is_wanted =
            other->stream == access->stream &&
            memory_of(evidence, other->instruction)->is_written == memory->is_written &&
            memory_of(evidence, other->instruction)->size == memory->size &&
            (!wants_same_source || may_be_copy(evidence, other->instruction, access->instruction));
        vector_each(listed, alike)
            is_wanted &= residue(listed, 0) != residue(other, 0);
        if (is_wanted)
            vector_push(alike, *other);
    }
}

// Whatever their columns say, `addss (%rax)` beside `addss 4(%rax)` on one line is one access. Two
// plain moves could be of x and y, unless both have the same name.
static bool look_the_same(const struct evidence *evidence, const moving_list *alike)
{
    uint32_t first = alike->items[0].instruction;
    enum operation operation = evidence->values->operands[first].operation;
    const char *name = access_name_of(evidence->names, first).text;
    bool is_same = name || operation != OPERATION_COPY;
    vector_each(access, alike)
        is_same = is_same &&
                  evidence->values->operands[access->instruction].operation == operation &&
                  evidence_position(evidence, access->instruction).line ==
                      evidence_position(evidence, first).line &&
                  !text_compare(access_name_of(evidence->names, access->instruction).text, name);
    return is_same;
}

static bool repeats(const moving_list *alike, uint32_t times)
{
    int64_t length = llabs(alike->items[0].step);
    bool all_have_next = length % times == 0;
    vector_each(access, alike) {
        bool has_next = false;
        vector_each(other, alike)
            has_next |= residue(access, length / times) == residue(other, 0);
        all_have_next &= has_next;
    }
    return all_have_next;
}

// Copies lie evenly within the step: with a step of 32, at 0, 8, 16 and 24. So do the fields of a
// struct, but those come from different places in the source. The first copy may seem to as well,
// if it alone is a plain load.
static uint32_t count_copies(const struct evidence *evidence, const moving_list *moving,
                             const struct moving_access *access)
{
    SCOPED_VECTOR moving_list alike = {0};
    list_alike(evidence, moving, access, false, &alike);
    size_t most = alike.count > 1 && look_the_same(evidence, &alike) ? alike.count : 1;
    for (size_t i = 0; most < alike.count && i < alike.count; i++) {
        SCOPED_VECTOR moving_list same = {0};
        list_alike(evidence, moving, &alike.items[i], true, &same);
        most = MAXIMUM(most, 2 * same.count > alike.count ? alike.count : same.count);
    }
    uint32_t copies = most;
    while (copies > 1 && !repeats(&alike, copies))
        copies--;
    return copies;
}

static bool computes_on_vectors(const struct instruction *instruction)
{
    return instruction->vector_bits && instruction->element_bits &&
           !(instruction->traits & TRAIT_ONLY_MOVES);
}

// A plain vector move does not say what its elements are, but what uses or made the vector does.
static uint32_t element_size_by_use(const struct evidence *evidence, uint32_t instruction)
{
    const struct instruction_values *values = &evidence->values->instructions[instruction];
    vector_each(id, &evidence->evolution.made) {
        const struct value *value = value_at(evidence->values, *id);
        bool is_related = *id == values->stored;
        for (uint32_t i = 0; i < value->input_count; i++)
            is_related |= values->loaded && value->inputs[i] == values->loaded;
        if (is_related && value->kind == VALUE_RESULT &&
            computes_on_vectors(evidence_instruction(evidence, value->instruction)))
            return evidence_instruction(evidence, value->instruction)->element_bits / 8;
    }
    return 0;
}

static bool has_elements_under(const struct evidence *evidence, uint32_t size)
{
    vector_each(instruction, &evidence->instructions) {
        const struct instruction *code = evidence_instruction(evidence, *instruction);
        if (computes_on_vectors(code) && code->element_bits < size * 8)
            return true;
    }
    return false;
}

// Zero if unknown.
static uint32_t count_lanes(const struct evidence *evidence, uint32_t instruction)
{
    const struct instruction *code = evidence_instruction(evidence, instruction);
    uint32_t size = memory_of(evidence, instruction)->size;
    uint32_t element = access_name_of(evidence->names, instruction).size;
    bool is_vector = code->vector_bits || code->part_bits;
    if (memory_is_gather(memory_of(evidence, instruction)))
        return 0;
    if (!is_vector || (!element && !evidence->loop->vector_bits && size < 16) || element >= size)
        return 1;
    if (!element && computes_on_vectors(code))
        return size * 8 == code->element_bits ? 1 : code->vector_bits / code->element_bits;
    element = element ? element : element_size_by_use(evidence, instruction);
    return element ? MAXIMUM(size / element, 1) : size < 16 && !has_elements_under(evidence, size);
}

static bool is_same_call(const struct evidence *evidence, uint32_t a, uint32_t b)
{
    const struct instruction *first = evidence_instruction(evidence, a),
                             *second = evidence_instruction(evidence, b);
    return second->flow == FLOW_CALL && first->target == second->target &&
           first->reference == second->reference &&
           (!evidence_position(evidence, a).line || have_same_source(evidence, a, b));
}

// Each copy of the body has its own calls, so there are no more copies than of any one call.
static uint64_t copies_of_calls(const struct evidence *evidence)
{
    uint64_t common = evidence->loop->body.calls;
    vector_each(call, &evidence->instructions) {
        if (evidence_instruction(evidence, *call)->flow != FLOW_CALL)
            continue;
        uint64_t copies = 0;
        vector_each(other, &evidence->instructions)
            copies += is_same_call(evidence, *call, *other);
        common = greatest_common_divisor(common, copies);
    }
    return common;
}

// Without moving accesses, a counter that goes up by four beside four copies of one operation.
static uint32_t unrolling_by_counter(struct evidence *evidence)
{
    const struct loop_values *loop = &evidence->evolution;
    uint32_t costliest = NO_ID, copies = 0;
    uint64_t steps = copies_of_calls(evidence);
    vector_each(id, &loop->made) {
        struct linear step;
        if (is_carried(loop, *id) && carried_step(loop, *id, &step) && !step.count)
            steps = greatest_common_divisor(steps, magnitude(step.constant));
    }
    vector_each(instruction, &evidence->instructions) {
        if (costliest == NO_ID || evidence->waited[*instruction] > evidence->waited[costliest])
            costliest = *instruction;
    }
    if (steps <= 1 || steps > evidence->instructions.count || costliest == NO_ID)
        return 1;
    vector_each(instruction, &evidence->instructions)
        copies += evidence->values->operands[*instruction].operation ==
                      evidence->values->operands[costliest].operation &&
                  operands_touch_memory(&evidence->values->operands[*instruction]) ==
                      operands_touch_memory(&evidence->values->operands[costliest]) &&
                  may_be_copy(evidence, *instruction, costliest);
    if (!evidence_position(evidence, costliest).line)
        return copies % steps ? 0 : steps;
    return 2 * (uint64_t)copies > steps && copies <= steps ? steps
                                                           : greatest_common_divisor(steps, copies);
}

// Vectors hold successive iterations only if they fill the step. If they overlap or leave most of
// it out, their lanes are fields, neighbours, or the iterations of an outer loop.
static bool fills_step(const struct evidence *evidence, const moving_list *moving,
                       const struct moving_access *access)
{
    SCOPED_VECTOR moving_list alike = {0};
    list_alike(evidence, moving, access, false, &alike);
    uint64_t size = memory_of(evidence, access->instruction)->size, step = llabs(access->step);
    return size <= step && 2 * alike.count * size > step;
}

// The elements that a stream covers in a step, by the access that shows the most; zero if unknown.
// A vector may load elements that the source skips, but none are stored.
static uint32_t count_elements(struct evidence *evidence, const moving_list *moving,
                               uint32_t stream)
{
    uint32_t loaded = 0, stored = 0;
    vector_each(access, moving) {
        if (access->stream != stream)
            continue;
        uint32_t lanes = count_lanes(evidence, access->instruction);
        lanes = lanes > 1 && !fills_step(evidence, moving, access) ? 1 : lanes;
        uint32_t count = lanes * count_copies(evidence, moving, access);
        // The lanes may be the fields of one element.
        uint32_t element = access_name_of(evidence->names, access->instruction).holder_size;
        if (count && element && access->step % element == 0)
            count = greatest_common_divisor(count, llabs(access->step) / element);
        uint32_t *most = memory_of(evidence, access->instruction)->is_written ? &stored : &loaded;
        *most = MAXIMUM(*most, count);
        evidence->spot->lanes = MAXIMUM(evidence->spot->lanes, lanes);
    }
    return stored > 1 ? stored : MAXIMUM(loaded, stored);
}

// Where nothing is stored, the elements that sums and the like take in show whether some of those
// that were loaded are skipped.
static bool reduces_fewer(const struct evidence *evidence, const moving_list *moving,
                          uint32_t elements)
{
    vector_each(access, moving) {
        if (memory_of(evidence, access->instruction)->is_written)
            return false;
    }
    uint32_t taken = 0;
    vector_each(chain, &evidence->chains) {
        vector_each(step, &chain->steps) {
            const struct value *value = value_at(evidence->values, *step);
            const struct instruction *code = evidence_instruction(evidence, value->instruction);
            if (value->kind == VALUE_RESULT && value->operation != OPERATION_COPY)
                taken += computes_on_vectors(code) ? code->vector_bits / code->element_bits : 1;
        }
    }
    return taken && taken < elements;
}

void find_unrolling(struct evidence *evidence, const moving_list *moving)
{
    uint32_t unrolling = 0;
    vector_each(access, moving) {
        if (access->stream == vector_index(moving, access))
            unrolling = greatest_common_divisor(unrolling,
                                                count_elements(evidence, moving, access->stream));
    }
    if (!moving->count && !evidence->loop->vector_bits)
        unrolling = unrolling_by_counter(evidence);
    if (evidence->spot->lanes > 1 && reduces_fewer(evidence, moving, unrolling))
        unrolling = 0;
    vector_each(access, moving)
        unrolling = unrolling && access->step % unrolling == 0 ? unrolling : 0;
    evidence->spot->unrolling = unrolling;
    evidence->spot->lanes = MINIMUM(evidence->spot->lanes, MAXIMUM(unrolling, 1));
}
