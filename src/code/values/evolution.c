#include "code/values/evolution.h"

enum {
    DEEPEST_MERGE = 6,
    MOST_PASSES = 6
};

bool is_carried(const struct loop_values *values, uint32_t id)
{
    const struct value *value = value_at(values->graph, id);
    return value->kind == VALUE_PHI && values->loop != NO_ID &&
           value->block == values->graph->forest->loops.items[values->loop].header &&
           value_is_atom(values->graph, id);
}

bool comes_from_latch(const struct loop_values *values, const struct merged_value *way)
{
    const struct loop_forest *forest = values->graph->forest;
    return way->from != NO_ID && loop_contains(forest, values->loop, forest->innermost[way->from]);
}

static uint32_t agreed_value(const struct loop_values *values, uint32_t phi, bool from_latches)
{
    const struct value_graph *graph = values->graph;
    uint32_t agreed = NO_VALUE;
    each_merged(way, graph, value_at(graph, phi))
    {
        if (comes_from_latch(values, way) != from_latches)
            continue;
        if (way->value == NO_VALUE ||
            (agreed &&
             !linear_equals(&value_at(graph, agreed)->form, &value_at(graph, way->value)->form)))
            return NO_VALUE;
        agreed = way->value;
    }
    return agreed;
}

uint32_t carried_initial(const struct loop_values *values, uint32_t phi)
{
    return agreed_value(values, phi, false);
}

uint32_t carried_next(const struct loop_values *values, uint32_t phi)
{
    return agreed_value(values, phi, true);
}

bool carried_step(const struct loop_values *values, uint32_t phi, struct linear *step)
{
    uint32_t next = carried_next(values, phi);
    struct linear own = linear_of(phi);
    *step = value_at(values->graph, next)->form;
    return next != NO_VALUE && linear_add(step, &own, -1);
}

static enum evolution form_evolution(const struct loop_values *values, const struct linear *form)
{
    enum evolution worst = EVOLUTION_INVARIANT;
    for (uint32_t i = 0; i < form->count; i++)
        worst = MAXIMUM(worst, evolution_of(values, form->values[i]));
    return worst;
}

// Whether a value is the phi plus something, on every path.
static bool adds_to(const struct loop_values *values, uint32_t id, uint32_t phi, unsigned depth)
{
    const struct value *value = value_at(values->graph, id);
    if (linear_factor(&value->form, phi) == 1)
        return true;
    if (!depth || !value_is_made_in(values->graph, id, values->loop))
        return false;
    if (!value_is_atom(values->graph, id)) {
        for (uint32_t i = 0; i < value->form.count; i++) {
            if (value->form.factors[i] == 1 && adds_to(values, value->form.values[i], phi, depth))
                return true;
        }
        return false;
    }
    if (value->operation == OPERATION_ADD) // of vectors
        return value->inputs[0] == phi || value->inputs[1] == phi;
    if (value->kind != VALUE_PHI || is_carried(values, id))
        return false;
    each_merged(way, values->graph, value)
    {
        if (!adds_to(values, way->value, id, 0) && !adds_to(values, way->value, phi, depth - 1))
            return false;
    }
    return true;
}

static enum evolution carried_evolution(const struct loop_values *values, uint32_t phi)
{
    struct linear step;
    if (carried_step(values, phi, &step) && form_evolution(values, &step) == EVOLUTION_INVARIANT)
        return step.count || step.constant ? EVOLUTION_AFFINE : EVOLUTION_INVARIANT;
    // It may only trail another value by an iteration.
    uint32_t next = carried_next(values, phi);
    if (!linear_factor(&value_at(values->graph, next)->form, phi) &&
        evolution_of(values, next) <= EVOLUTION_AFFINE)
        return evolution_of(values, next);
    each_merged(way, values->graph, value_at(values->graph, phi))
    {
        if (comes_from_latch(values, way) && !adds_to(values, way->value, phi, DEEPEST_MERGE))
            return EVOLUTION_DATA;
    }
    return EVOLUTION_ADVANCING;
}

static enum evolution merged_evolution(const struct loop_values *values, uint32_t phi)
{
    enum evolution worst = EVOLUTION_ADVANCING;
    each_merged(way, values->graph, value_at(values->graph, phi))
    {
        if (!adds_to(values, way->value, phi, 0))
            worst = MAXIMUM(worst,
                            way->value < phi ? evolution_of(values, way->value) : EVOLUTION_DATA);
    }
    return worst;
}

static enum evolution result_evolution(const struct loop_values *values, const struct value *value)
{
    enum evolution worst = EVOLUTION_INVARIANT;
    unsigned varying = 0;
    for (uint32_t i = 0; i < value->input_count; i++) {
        worst = MAXIMUM(worst, evolution_of(values, value->inputs[i]));
        varying += evolution_of(values, value->inputs[i]) != EVOLUTION_INVARIANT;
    }
    if (!value->input_count)
        return EVOLUTION_DATA; // such as rdtsc
    bool is_sum = value->kind != VALUE_RESULT || value->operation == OPERATION_ADD;
    bool is_scaled =
        varying == 1 && (value->operation == OPERATION_MULTIPLY ||
                         (value->operation == OPERATION_SHIFT_LEFT &&
                          evolution_of(values, value->inputs[1]) == EVOLUTION_INVARIANT));
    if (!varying || (is_scaled && value->is_exact))
        return worst;
    return MAXIMUM(worst, is_sum || is_scaled ? EVOLUTION_ADVANCING : EVOLUTION_COMPUTED);
}

// What the loop does that could change memory at an invariant address.
struct writes {
    id_list addresses;
    bool has_calls;
};

static void find_writes(const struct loop_values *values, struct writes *writes)
{
    const struct value_graph *graph = values->graph;
    writes->has_calls = values->loop == NO_ID;
    vector_each(id, &values->made) {
        const struct value *value = value_at(graph, *id);
        writes->has_calls |= value->kind == VALUE_RETURNED || value->operation == OPERATION_PAUSE;
        if (value->kind == VALUE_ADDRESS && graph->operands[value->instruction].memory.is_written)
            vector_push(&writes->addresses, *id);
    }
}

// A compiler loads `v->size` again in each iteration if some store may alias it. None really does,
// unless it has the very same address.
static bool reloads_invariant(const struct loop_values *values, const struct value *load,
                              const struct writes *writes)
{
    const struct linear *address = &value_at(values->graph, load->inputs[0])->form;
    if (evolution_of(values, load->inputs[0]) != EVOLUTION_INVARIANT ||
        (writes->has_calls && !values->graph->instructions[load->instruction].uses_slot))
        return false;
    vector_each(written, &writes->addresses) {
        int64_t distance = 0;
        uint32_t store = value_at(values->graph, *written)->instruction;
        if (linear_distance(&value_at(values->graph, *written)->form, address, &distance) &&
            distance < load->size && distance > -values->graph->operands[store].memory.size)
            return false;
    }
    return true;
}

static enum evolution find_evolution(const struct loop_values *values, uint32_t id,
                                     const struct writes *writes)
{
    const struct value *value = value_at(values->graph, id);
    if (!value_is_atom(values->graph, id))
        return form_evolution(values, &value->form);
    switch (value->kind) {
    case VALUE_PHI:
        return is_carried(values, id) ? carried_evolution(values, id)
                                      : merged_evolution(values, id);
    case VALUE_LOAD:
        return reloads_invariant(values, value, writes) ? EVOLUTION_INVARIANT : EVOLUTION_DATA;
    case VALUE_RETURNED: return EVOLUTION_DATA;
    default: return result_evolution(values, value);
    }
}

void loop_values_init(struct loop_values *values, const struct value_graph *graph, uint32_t loop)
{
    *values = (struct loop_values){
        .graph = graph, .loop = loop, .evolutions = allocate(graph->values.count, 1)};
    for (uint32_t id = 0; id < graph->values.count; id++) {
        const struct value *value = value_at(graph, id);
        bool is_argument = loop == NO_ID && value->kind == VALUE_GIVEN && id >= FIXED_VALUES &&
                           value->variable != REGISTER_RSP;
        if (value_is_made_in(graph, id, loop))
            vector_push(&values->made, id);
        if (value_is_made_in(graph, id, loop) || is_argument || id == NO_VALUE)
            values->evolutions[id] = EVOLUTION_DATA;
    }
    struct writes writes = {0};
    find_writes(values, &writes);
    // A phi depends on values that are made after it, so each pass can show more to be regular.
    bool has_changed = true;
    for (int pass = 0; pass < MOST_PASSES && has_changed; pass++) {
        has_changed = false;
        vector_each(id, &values->made) {
            enum evolution evolution = find_evolution(values, *id, &writes);
            has_changed |= evolution < evolution_of(values, *id);
            values->evolutions[*id] = MINIMUM(evolution, evolution_of(values, *id));
        }
    }
    vector_deinit(&writes.addresses);
}

void loop_values_deinit(struct loop_values *values)
{
    free(values->evolutions);
    vector_deinit(&values->made);
}
