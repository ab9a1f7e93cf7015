#include "code/values/evaluator.h"

enum {
    DEEPEST_OPERATION = 24,
    MOST_ELIMINATIONS = 2
};

void evaluator_init(struct evaluator *evaluator, const struct value_graph *graph)
{
    *evaluator =
        (struct evaluator){.graph = graph,
                           .generation = 1,
                           .answers = allocate(graph->values.count, sizeof *evaluator->answers)};
}

void evaluator_deinit(struct evaluator *evaluator)
{
    free(evaluator->answers);
}

static int64_t narrowed(uint64_t number, unsigned size)
{
    return size && size < 8 ? sign_extend(number, 8 * size) : (int64_t)number;
}

static uint64_t unsigned_part(int64_t number, unsigned size)
{
    return size < 8 ? (uint64_t)number & ((1ULL << 8 * size) - 1) : (uint64_t)number;
}

static void remember(struct evaluator *evaluator, uint32_t id, bool is_known, uint64_t number)
{
    evaluator->answers[id] =
        (struct answer){.number = narrowed(number, value_at(evaluator->graph, id)->size),
                        .generation = evaluator->generation,
                        .is_known = is_known};
}

static uint32_t value_in(const struct evaluator *evaluator, unsigned number)
{
    return evaluator->graph->instructions[evaluator->moment.instruction].before[number];
}

void evaluator_move_to(struct evaluator *evaluator, const struct moment *moment)
{
    evaluator->moment = moment ? *moment : (struct moment){0};
    evaluator->generation++;
    for (uint32_t left = evaluator->moment.known; left; left &= left - 1) {
        unsigned number = __builtin_ctz(left);
        if (value_in(evaluator, number) == NO_VALUE)
            evaluator->moment.known &= ~register_bit(number);
        else
            remember(evaluator, value_in(evaluator, number), true, moment->registers[number]);
    }
    remember(evaluator, VALUE_OF_BIAS, moment, evaluator->moment.bias);
}

static bool find(struct evaluator *evaluator, uint32_t id, unsigned depth, int64_t *number);

// As a register would hold it.
static bool find_bits(struct evaluator *evaluator, uint32_t id, unsigned depth, uint64_t *bits)
{
    int64_t number = 0;
    bool is_known = find(evaluator, id, depth, &number);
    *bits = unsigned_part(number, value_at(evaluator->graph, id)->size);
    return is_known;
}

static bool compute(struct evaluator *evaluator, const struct value *value, unsigned depth,
                    uint64_t *result)
{
    uint64_t a = 0, b = 0;
    if ((value->kind != VALUE_ADDRESS && value->kind != VALUE_RELOAD && !value->is_exact) ||
        !find_bits(evaluator, value->inputs[0], depth, &a) ||
        (value->input_count > 1 && !find_bits(evaluator, value->inputs[1], depth, &b)))
        return false;
    unsigned shift = b & (value->size == 8 ? 63 : 31);
    switch (value->operation) {
    case OPERATION_COPY: *result = unsigned_part((int64_t)a, value->source_size); break;
    case OPERATION_EXTEND_SIGN: *result = narrowed(a, value->source_size); break;
    case OPERATION_ADD: *result = a + b; break;
    case OPERATION_SUBTRACT: *result = a - b; break;
    case OPERATION_MULTIPLY: *result = a * b; break;
    case OPERATION_AND: *result = a & b; break;
    case OPERATION_OR: *result = a | b; break;
    case OPERATION_XOR: *result = a ^ b; break;
    case OPERATION_SHIFT_LEFT: *result = a << shift; break;
    case OPERATION_SHIFT_RIGHT: *result = unsigned_part((int64_t)a, value->size) >> shift; break;
    case OPERATION_SHIFT_RIGHT_SIGNED: *result = narrowed(a, value->size) >> shift; break;
    default: *result = a + b * value->scale + value->constant; // an address or a reload
    }
    return true;
}

// From the registers, or from its inputs.
static bool find_directly(struct evaluator *evaluator, uint32_t id, unsigned depth, int64_t *number)
{
    const struct answer *answer = &evaluator->answers[id];
    if (answer->generation != evaluator->generation) {
        const struct value *value = value_at(evaluator->graph, id);
        uint64_t result = value->constant;
        remember(evaluator, id, false, 0); // meanwhile, for an input that asks for it
        bool is_known = value->kind == VALUE_CONSTANT ||
                        (depth && compute(evaluator, value, depth - 1, &result));
        remember(evaluator, id, is_known, result);
    }
    *number = answer->number;
    return answer->is_known;
}

// Takes from `form` the terms that are known, and adds them to its constant.
static void substitute(struct evaluator *evaluator, struct linear *form, unsigned depth)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < form->count; i++) {
        int64_t number = 0;
        if (find_directly(evaluator, form->values[i], depth, &number)) {
            form->constant =
                wrapping_add(form->constant, wrapping_multiply(number, form->factors[i]));
        } else {
            form->values[kept] = form->values[i];
            form->factors[kept++] = form->factors[i];
        }
    }
    form->count = kept;
}

// Each register is an equation. One of them, suitably multiplied, cancels the first unknown term.
static bool solve(struct evaluator *evaluator, struct linear form, unsigned depth,
                  unsigned eliminations, uint32_t unused, int64_t *number)
{
    substitute(evaluator, &form, depth);
    *number = form.constant;
    for (uint32_t left = form.count && eliminations ? unused : 0; left; left &= left - 1) {
        unsigned which = __builtin_ctz(left);
        uint32_t held = value_in(evaluator, which);
        int64_t factor = linear_factor(&value_at(evaluator->graph, held)->form, form.values[0]);
        if (!factor)
            continue;
        struct linear zero = value_at(evaluator->graph, held)->form, rest = {0};
        zero.constant =
            wrapping_add(zero.constant, wrapping_multiply(evaluator->answers[held].number, -1));
        bool divides = factor == -1 || form.factors[0] % factor == 0;
        int64_t scale = divides ? 1 : factor;
        int64_t times = factor == -1
                            ? form.factors[0]
                            : wrapping_multiply(form.factors[0] / (divides ? factor : 1), -1);
        if (linear_add(&rest, &form, scale) && linear_add(&rest, &zero, times) &&
            solve(evaluator, rest, depth, eliminations - 1, unused & ~register_bit(which),
                  number) &&
            *number % scale == 0) {
            *number /= scale;
            return true;
        }
    }
    return !form.count;
}

static bool find(struct evaluator *evaluator, uint32_t id, unsigned depth, int64_t *number)
{
    if (find_directly(evaluator, id, depth, number))
        return true;
    const struct value *value = value_at(evaluator->graph, id);
    if (!solve(evaluator, value->form, depth, MOST_ELIMINATIONS, evaluator->moment.known, number))
        return false;
    remember(evaluator, id, true, *number);
    *number = evaluator->answers[id].number;
    return true;
}

bool evaluate(struct evaluator *evaluator, uint32_t value, int64_t *number)
{
    return find(evaluator, value, DEEPEST_OPERATION, number);
}

bool evaluate_form(struct evaluator *evaluator, const struct linear *form, int64_t *number)
{
    return solve(evaluator, *form, DEEPEST_OPERATION, MOST_ELIMINATIONS, evaluator->moment.known,
                 number);
}

enum projection {
    TO_STEP,
    TO_INITIAL
};

static bool project(struct evaluator *evaluator, const struct loop_values *loop, uint32_t id,
                    enum projection to, int64_t *number);

// An affine atom that is no phi is an affine value times an invariant one: `k * n`, or `k << bits`.
static bool project_product(struct evaluator *evaluator, const struct loop_values *loop,
                            const struct value *product, enum projection to, int64_t *number)
{
    bool is_first = evolution_of(loop, product->inputs[0]) == EVOLUTION_AFFINE;
    int64_t factor = 0;
    if (!project(evaluator, loop, product->inputs[!is_first], to, number) ||
        !evaluate(evaluator, product->inputs[is_first], &factor))
        return false;
    if (product->operation == OPERATION_SHIFT_LEFT)
        factor = (int64_t)(1ULL << (factor & 63));
    *number = wrapping_multiply(*number, narrowed(factor, product->size));
    return true;
}

static bool project_atom(struct evaluator *evaluator, const struct loop_values *loop, uint32_t atom,
                         enum projection to, struct linear *form)
{
    *form = (struct linear){0};
    if (evolution_of(loop, atom) == EVOLUTION_INVARIANT) {
        if (to == TO_INITIAL)
            *form = linear_of(atom);
        return true;
    }
    if (!is_carried(loop, atom))
        return project_product(evaluator, loop, value_at(loop->graph, atom), to, &form->constant);
    uint32_t next = carried_next(loop, atom);
    if (to == TO_STEP && !linear_factor(&value_at(loop->graph, next)->form, atom))
        return project(evaluator, loop, next, to, &form->constant);
    if (to == TO_STEP)
        return carried_step(loop, atom, form);
    *form = value_at(loop->graph, carried_initial(loop, atom))->form;
    return carried_initial(loop, atom) != NO_VALUE;
}

// The terms are added up as forms, since unknown ones may cancel: `end - begin` is `8 * n`.
static bool project(struct evaluator *evaluator, const struct loop_values *loop, uint32_t id,
                    enum projection to, int64_t *number)
{
    const struct value *value = value_at(loop->graph, id);
    if (evolution_of(loop, id) > EVOLUTION_AFFINE)
        return false;
    struct linear sum = {.constant = to == TO_INITIAL ? value->form.constant : 0};
    for (uint32_t i = 0; i < value->form.count; i++) {
        struct linear term;
        if (!project_atom(evaluator, loop, value->form.values[i], to, &term) ||
            !linear_add(&sum, &term, value->form.factors[i]))
            return false;
    }
    bool is_known = evaluate_form(evaluator, &sum, number);
    *number = narrowed(*number, value->size);
    return is_known;
}

bool evaluate_step(struct evaluator *evaluator, const struct loop_values *loop, uint32_t value,
                   int64_t *step)
{
    return project(evaluator, loop, value, TO_STEP, step);
}

bool evaluate_initial(struct evaluator *evaluator, const struct loop_values *loop, uint32_t value,
                      int64_t *initial)
{
    return project(evaluator, loop, value, TO_INITIAL, initial);
}
