#include "analysis/why/access_patterns.h"

#include "analysis/why/address_spread.h"
#include "analysis/why/unrolling.h"
#include "base/text.h"

enum {
    MOST_ACCESSES = 8,     // that are measured and reported
    MOST_CANDIDATES = 128, // instructions
    LEAST_SCATTERED_SPAN = 64 << 10
};

static const double least_slot_share = 0.1;

const char *access_pattern_name(enum access_pattern pattern)
{
    static const char *const names[] = {[PATTERN_FIXED] = "fixed",
                                        [PATTERN_SEQUENTIAL] = "sequential",
                                        [PATTERN_STRIDED] = "strided",
                                        [PATTERN_SCATTERED] = "scattered",
                                        [PATTERN_CHASED] = "chased"};
    return names[pattern];
}

const struct chain *chasing_chain(const struct evidence *evidence)
{
    vector_each(chain, &evidence->chains) {
        if (chain->has_load)
            return chain;
    }
    return NULL;
}

static const struct moving_access *moving_at(const moving_list *moving, uint32_t instruction)
{
    vector_each(access, moving) {
        if (access->instruction == instruction)
            return access;
    }
    return NULL;
}

// The bytes of a step that any access of the stream touches.
static uint32_t bytes_used(const struct evidence *evidence, const moving_list *moving,
                           uint32_t stream)
{
    uint32_t used = 0;
    vector_each(access, moving) {
        bool is_new = access->stream == stream;
        for (const struct moving_access *other = moving->items; is_new && other < access; other++)
            is_new = other->stream != stream || (other->offset - access->offset) % access->step;
        used += is_new ? evidence->values->operands[access->instruction].memory.size : 0;
    }
    return used;
}

static struct measured_access describe(const struct evidence *evidence, const moving_list *moving,
                                       uint32_t instruction)
{
    const struct memory_operand *memory = &evidence->values->operands[instruction].memory;
    const struct moving_access *moves = moving_at(moving, instruction);
    struct access_name name = access_name_of(evidence->names, instruction);
    return (struct measured_access){
        .facts = {.address = evidence_instruction(evidence, instruction)->address,
                  .position = evidence_position(evidence, instruction),
                  .name = name.text ? arena_string(evidence->arena, name.text) : NULL,
                  .is_load = memory->is_read,
                  .is_store = memory->is_written},
        .name = name,
        .evolution =
            evolution_of(&evidence->evolution, evidence->values->instructions[instruction].address),
        .step = moves ? moves->step : 0,
        .has_step = moves,
        .is_gather = memory_is_gather(memory),
        .size = memory->size,
        .used = moves ? bytes_used(evidence, moving, moves->stream) : 0,
    };
}

static bool is_copy(const struct evidence *evidence, const moving_list *moving,
                    const struct measured_access *known, const struct measured_access *access,
                    uint32_t instruction)
{
    uint32_t first = known->copies.items[0];
    const struct value_graph *values = evidence->values;
    if (known->evolution != access->evolution || known->step != access->step)
        return false;
    if (linear_equals(&value_at(values, values->instructions[first].address)->form,
                      &value_at(values, values->instructions[instruction].address)->form))
        return true;
    if (known->facts.position.line != access->facts.position.line ||
        text_compare(known->facts.name, access->facts.name))
        return false;
    if (known->has_step)
        return moving_at(moving, first)->stream == moving_at(moving, instruction)->stream;
    return access->evolution != EVOLUTION_INVARIANT &&
           have_same_source(evidence, first, instruction);
}

static int compare_waits(const void *first, const void *second, void *context)
{
    const uint64_t *waited = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return waited[a] != waited[b] ? COMPARE(waited[b], waited[a]) : COMPARE(a, b);
}

static int compare_accesses(const void *first, const void *second)
{
    const struct spot_access *a = first, *b = second;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
                                    : COMPARE(a->address, b->address);
}

// A page fault is the cost of the instruction at which it is sampled.
static uint64_t samples_in_kernel(const struct evidence *evidence, uint32_t instruction)
{
    const struct outside_cost *outside = map_find(
        &evidence->attributed->outside,
        (struct outside_key){.instruction = instruction, .entered = NO_ID, .through = NO_ID});
    return outside ? outside->of_kind[OUTSIDE_FAULT] : 0;
}

static void group_copies(struct evidence *evidence, const moving_list *moving)
{
    SCOPED_VECTOR id_list candidates = {0};
    vector_each(instruction, &evidence->instructions) {
        const struct instruction_values *values = &evidence->values->instructions[*instruction];
        if (values->address &&
            (!values->uses_slot ||
             evidence_share(evidence, evidence->waited[*instruction]) >= least_slot_share))
            vector_push(&candidates, *instruction);
    }
    vector_sort_with(&candidates, compare_waits, evidence->waited);
    candidates.count = MINIMUM(candidates.count, MOST_CANDIDATES);
    vector_each(instruction, &candidates) {
        struct measured_access access = describe(evidence, moving, *instruction), *group = NULL;
        vector_each(known, &evidence->accesses) {
            if (!group && is_copy(evidence, moving, known, &access, *instruction))
                group = known;
        }
        group = group ? group : vector_push(&evidence->accesses, access);
        vector_push(&group->copies, *instruction);
        group->facts.samples +=
            evidence->waited[*instruction] + samples_in_kernel(evidence, *instruction);
        group->waited += evidence->waited[*instruction];
        group->facts.is_store |= access.facts.is_store;
        group->facts.is_load |= access.facts.is_load;
    }
    vector_sort(&evidence->accesses, compare_accesses);
}

// A field of the node that is being chased, and not whatever that field leads to.
static bool is_chased(const struct evidence *evidence, uint32_t instruction)
{
    const struct value_graph *values = evidence->values;
    const struct linear *address =
        &value_at(values, values->instructions[instruction].address)->form;
    vector_each(chain, &evidence->chains) {
        bool is_on_chain = linear_factor(address, chain->source);
        vector_each(step, &chain->steps)
            is_on_chain |= linear_factor(address, *step) ||
                           value_at(values, *step)->instruction == instruction;
        if (chain->has_load && is_on_chain &&
            evolution_of(&evidence->evolution, values->instructions[instruction].address) >
                EVOLUTION_AFFINE)
            return true;
    }
    return false;
}

static bool is_linear(enum operation operation)
{
    return (operation >= OPERATION_COPY && operation <= OPERATION_MULTIPLY) ||
           operation == OPERATION_SHIFT_LEFT;
}

// For each value, whether it depends on data that differs between iterations, or is hashed. Others
// are irregular only to us, as when generated code loads an array's base again and again. Free it.
static bool *find_unpredictable_values(const struct evidence *evidence)
{
    const struct loop_values *loop = &evidence->evolution;
    bool *is_unpredictable = allocate(loop->graph->values.count, sizeof *is_unpredictable);
    for (int round = 0; round < 2; round++) { // the second follows what the loop carries
        vector_each(id, &loop->made) {
            const struct value *value = value_at(loop->graph, *id);
            bool is_so = value->kind == VALUE_RETURNED ||
                         (value->kind == VALUE_RESULT && !is_linear(value->operation));
            for (uint32_t i = 0; i < value->input_count; i++) {
                enum evolution input = evolution_of(loop, value->inputs[i]);
                is_so |= is_unpredictable[value->inputs[i]] ||
                         (value->kind == VALUE_LOAD && input > EVOLUTION_INVARIANT &&
                          input < EVOLUTION_DATA);
            }
            each_merged(way, loop->graph, value) is_so |= is_unpredictable[way->value];
            is_unpredictable[*id] = is_so && evolution_of(loop, *id) > EVOLUTION_AFFINE;
        }
    }
    return is_unpredictable;
}

static enum access_pattern find_pattern(const struct evidence *evidence,
                                        const struct measured_access *access,
                                        const bool *is_unpredictable)
{
    if (access->evolution == EVOLUTION_INVARIANT)
        return PATTERN_FIXED;
    if (access->has_step) {
        // Unless most of a long step is skipped, it is only a large element.
        int64_t stride = llabs(access->step) / MAXIMUM(evidence->spot->unrolling, 1);
        bool skips =
            stride >= line_size_of(evidence) && 2 * (int64_t)access->used < llabs(access->step);
        return skips ? PATTERN_STRIDED : PATTERN_SEQUENTIAL;
    }
    if (is_chased(evidence, access->copies.items[0]))
        return PATTERN_CHASED;
    if (access->evolution == EVOLUTION_AFFINE)
        return PATTERN_UNKNOWN;
    if (access->advance > 0)
        return PATTERN_SEQUENTIAL;
    if (access->facts.span == access->size)
        return PATTERN_FIXED;
    if (access->evolution == EVOLUTION_ADVANCING)
        return access->is_gather ? PATTERN_STRIDED : PATTERN_UNKNOWN;
    // Outside a loop every address comes from data, so only a wide span tells anything.
    uint32_t address = evidence->values->instructions[access->copies.items[0]].address;
    bool is_scattered = is_unpredictable ? is_unpredictable[address] || chasing_chain(evidence)
                                         : access->facts.span > LEAST_SCATTERED_SPAN;
    return is_scattered ? PATTERN_SCATTERED : PATTERN_UNKNOWN;
}

void measure_accesses(struct evidence *evidence)
{
    struct spot *spot = evidence->spot;
    SCOPED_VECTOR moving_list moving = {0};
    if (evidence->loop) {
        find_moving_accesses(evidence, &moving);
        find_unrolling(evidence, &moving);
    }
    group_copies(evidence, &moving);
    SCOPED_FREE bool *is_unpredictable =
        evidence->loop ? find_unpredictable_values(evidence) : NULL;
    vector_each(access, &evidence->accesses) {
        bool is_reported = spot->accesses.count < MOST_ACCESSES;
        if (is_reported)
            measure_spread(evidence, access);
        struct spot_access *facts = &access->facts;
        facts->pattern = find_pattern(evidence, access, is_unpredictable);
        facts->has_stride = access->has_step
                                ? spot->unrolling > 0
                                : evidence->loop && access->evolution == EVOLUTION_INVARIANT;
        facts->stride = facts->has_stride ? access->step / (int64_t)MAXIMUM(spot->unrolling, 1) : 0;
        if (is_reported)
            vector_push(&spot->accesses, *facts);
    }
}
