#include "code/variables/origins.h"

#include "code/elf/elf_file.h"
#include "code/variables/frame_stores.h"

enum {
    // Each round takes what is known once more round the loops.
    HOPEFUL_ROUNDS = 10,
    MOST_ROUNDS = 2 * HOPEFUL_ROUNDS
};

enum origin_kind {
    ORIGIN_NOT_YET,
    ORIGIN_NUMBER, // or a pointer of which nothing is known
    ORIGIN_POINTER,
    ORIGIN_FRAME,
    ORIGIN_MIXED // from several pointers, as their difference is
};

// A value lies at some displacement from zero, from a pointer or from the stack frame.
struct origin {
    enum origin_kind kind;
    uint32_t frame;
    const struct expression *pointer;
    const struct expression *source; // what `pointer` is a copy of, or NULL
    struct displacement at;
};

static const struct origin any_number = {.kind = ORIGIN_NUMBER, .at.step = 1};
static const struct origin mixed = {.kind = ORIGIN_MIXED, .at.step = 1};

struct tracing {
    const struct holdings *holdings;
    const struct value_graph *graph;
    struct expressions *expressions;
    struct globals *globals;
    struct frame_stores stores;
    bool has_absolute_addresses;
    struct origin *origins; // for each value
    bool *is_needed;        // the same
    bool *is_settled;       // the same

    // A value is traced again only if an origin that it rests on has changed.
    bool *is_current;     // for each value
    uint32_t *first_uses; // the same; in `uses`, or NO_ID
    VECTOR(struct use { uint32_t user, next; }) uses;
    uint32_t traced; // the value that is being traced, or NO_ID
};

static struct origin use_origin(struct tracing *tracing, uint32_t id)
{
    uint32_t *first = &tracing->first_uses[id];
    if (tracing->traced != NO_ID &&
        (*first == NO_ID || tracing->uses.items[*first].user != tracing->traced)) {
        vector_push(&tracing->uses, (struct use){tracing->traced, *first});
        *first = tracing->uses.count - 1;
    }
    return tracing->origins[id];
}

static void change_origin(struct tracing *tracing, uint32_t id, struct origin origin)
{
    tracing->origins[id] = origin;
    for (uint32_t use = tracing->first_uses[id]; use < tracing->uses.count;
         use = tracing->uses.items[use].next)
        tracing->is_current[tracing->uses.items[use].user] = false;
    tracing->first_uses[id] = NO_ID;
}

static struct origin number(int64_t value)
{
    return (struct origin){.kind = ORIGIN_NUMBER, .at.offset = value};
}

static bool is_constant(struct origin origin)
{
    return origin.kind == ORIGIN_NUMBER && !origin.at.step;
}

static struct origin pointer(const struct expression *expression, int64_t offset)
{
    if (!expression || !type_is_pointer(expression->type))
        return any_number;
    return (struct origin){.kind = ORIGIN_POINTER, .pointer = expression, .at.offset = offset};
}

static bool is_named(struct origin origin)
{
    return origin.kind == ORIGIN_FRAME ||
           (origin.kind == ORIGIN_POINTER && expression_is_named(origin.pointer));
}

static struct origin sum(struct origin a, struct origin b)
{
    if (a.kind != ORIGIN_NUMBER && b.kind != ORIGIN_NUMBER)
        return mixed;
    struct origin result = a.kind == ORIGIN_NUMBER ? b : a;
    result.at = (struct displacement){wrapping_add(a.at.offset, b.at.offset),
                                      greatest_common_divisor(a.at.step, b.at.step)};
    return result;
}

static struct origin scaled(struct origin origin, int64_t factor)
{
    if (factor == 1)
        return origin;
    if (origin.kind != ORIGIN_NUMBER && factor == -1)
        return mixed;
    origin = origin.kind == ORIGIN_NUMBER ? origin : any_number;
    origin.at.offset = wrapping_multiply(origin.at.offset, factor);
    return __builtin_mul_overflow(origin.at.step, magnitude(factor), &origin.at.step) ? any_number
                                                                                      : origin;
}

static struct origin product(struct origin a, struct origin b)
{
    if (is_constant(a) || is_constant(b))
        return is_constant(a) ? scaled(b, a.at.offset) : scaled(a, b.at.offset);
    uint32_t first = greatest_common_divisor(a.at.step, magnitude(a.at.offset));
    uint32_t second = greatest_common_divisor(b.at.step, magnitude(b.at.offset));
    bool is_known = a.kind == ORIGIN_NUMBER && b.kind == ORIGIN_NUMBER && first && second;
    return is_known ? scaled(scaled(any_number, first), second) : any_number;
}

// Two places in one struct, as from `c ? s->left : s->right`, are no walk through an array.
static bool are_in_same_part(struct tracing *tracing, struct origin a, struct origin b)
{
    if (a.at.offset == b.at.offset)
        return true;
    a.at.step = b.at.step = 1;
    const struct expression *first = expression_behind(tracing->expressions, a.pointer, a.at, 1);
    const struct expression *second = expression_behind(tracing->expressions, a.pointer, b.at, 1);
    return !first || !second || first == second ||
           (a.at.offset - b.at.offset) %
                   (int64_t)MAXIMUM(
                       type_target(&tracing->expressions->types, a.pointer->type)->size, 1) ==
               0;
}

// What stands for both pointers, or NULL.
static const struct expression *either_pointer(struct expressions *all, struct origin a,
                                               struct origin b)
{
    const struct expression *common =
        expression_common(all, a.pointer, b.pointer)
            ?: expression_common(all, a.source ?: a.pointer, b.source ?: b.pointer);
    if (common ||
        type_target(&all->types, a.pointer->type) != type_target(&all->types, b.pointer->type))
        return common;
    return expression_anonymous(all, a.pointer->type);
}

// The offset stays that of `a`, the way into a loop, since it tells in which array a walk begins.
static struct origin either(struct tracing *tracing, struct origin a, struct origin b,
                            bool is_latch)
{
    bool a_is_null = is_constant(a) && !a.at.offset, b_is_null = is_constant(b) && !b.at.offset;
    if (!b.kind || (b_is_null && a.kind == ORIGIN_POINTER))
        return a;
    if (!a.kind || (a_is_null && b.kind == ORIGIN_POINTER))
        return b;
    if (a.kind != b.kind || a.frame != b.frame ||
        (a.kind == ORIGIN_FRAME && !is_latch && a.at.offset != b.at.offset))
        return a.kind == ORIGIN_MIXED || b.kind == ORIGIN_MIXED ? mixed : any_number;
    if (a.kind == ORIGIN_POINTER) {
        a.pointer = either_pointer(tracing->expressions, a, b);
        a.source = a.source == b.source ? a.source : NULL;
        if (!a.pointer || (!is_latch && !are_in_same_part(tracing, a, b)))
            return any_number;
    }
    a.at.step = greatest_common_divisor(
        greatest_common_divisor(a.at.step, b.at.step),
        magnitude(wrapping_add(a.at.offset, wrapping_multiply(b.at.offset, -1))));
    return a;
}

// Compilers reach b[i] from a pointer that walks a[], by adding b - a. Then a cancels out.
static struct origin origin_of_form(struct tracing *tracing, const struct linear *form)
{
    struct origin terms[MOST_TERMS], result = number(form->constant);
    for (uint32_t i = 0; i < form->count; i++)
        terms[i] = use_origin(tracing, form->values[i]);
    for (uint32_t i = 0; i < form->count; i++) {
        for (uint32_t other = 0; other < form->count; other++) {
            if (form->factors[i] == -1 && form->factors[other] == 1 &&
                terms[i].kind == ORIGIN_POINTER && terms[other].kind == ORIGIN_POINTER &&
                terms[i].pointer == terms[other].pointer)
                terms[i].kind = terms[other].kind = ORIGIN_NUMBER;
        }
    }
    for (uint32_t i = 0; i < form->count; i++)
        result = sum(result, terms[i].kind ? scaled(terms[i], form->factors[i]) : any_number);
    if (result.kind != ORIGIN_POINTER)
        result.pointer = result.source = NULL;
    return result;
}

static struct origin global(struct tracing *tracing, code_address address)
{
    int64_t offset = 0;
    const struct expression *variable = global_at(tracing->globals, address, &offset);
    return pointer(expression_address(tracing->expressions, variable), offset);
}

enum preference {
    BY_VARIABLE, // that holds the value at the instruction
    BY_HISTORY,
    BY_WEAK_VARIABLE,
    BY_DISPLACED_VARIABLE,
    PREFERENCES
};

static const struct binding *holder_of(struct tracing *tracing, const struct value *value,
                                       unsigned input, enum preference preference)
{
    if (preference == BY_HISTORY)
        return NULL;
    if (preference == BY_DISPLACED_VARIABLE)
        return input ? NULL : displaced_base_of(tracing->holdings, value->instruction);
    const struct binding *holder =
        pointer_holding(tracing->holdings, value->inputs[input], value->instruction);
    return holder && holder->is_weak == (preference == BY_WEAK_VARIABLE) ? holder : NULL;
}

static struct origin input_of(struct tracing *tracing, const struct value *value, unsigned input,
                              enum preference preference)
{
    uint32_t id = value->inputs[input];
    const struct binding *holder = holder_of(tracing, value, input, preference);
    if (holder)
        return pointer(holder->content, holder->offset);
    struct origin origin = use_origin(tracing, id);
    return origin.kind ? origin : any_number;
}

static struct origin origin_of_address(struct tracing *tracing, const struct value *address,
                                       enum preference preference)
{
    if (address->inputs[0] == VALUE_OF_BIAS)
        return global(tracing, address->constant);
    if (address->inputs[1] == VALUE_OF_THREAD)
        return mixed;
    struct origin index = address->scale == 1 && address->inputs[1] != NO_VALUE
                              ? input_of(tracing, address, 1, preference)
                              : scaled(input_of(tracing, address, 1, BY_HISTORY), address->scale);
    struct origin parts = sum(input_of(tracing, address, 0, preference), index);
    if (parts.kind == ORIGIN_MIXED)
        return origin_of_form(tracing, &address->form);
    struct origin start = parts.kind == ORIGIN_NUMBER && tracing->has_absolute_addresses
                              ? global(tracing, address->constant)
                              : any_number;
    return sum(parts, start.kind == ORIGIN_POINTER ? start : number(address->constant));
}

static struct origin origin_of_result(struct tracing *tracing, const struct value *value)
{
    const struct operands *operands = &tracing->graph->operands[value->instruction];
    struct origin inputs[MOST_INPUTS], result = {0};
    if (value->operation == OPERATION_SELECT && is_general_register(operands->result)) {
        for (unsigned i = 0; i + 1 < value->input_count; i++) // the last is the flags
            result = either(tracing, result, input_of(tracing, value, i, BY_HISTORY), false);
        return result.kind ? result : any_number;
    }
    if (!value->is_exact)
        return any_number;
    for (unsigned i = 0; i < 2; i++) {
        inputs[i] = input_of(tracing, value, i, BY_HISTORY);
        if (value->size < POINTER_SIZE && inputs[i].kind != ORIGIN_NUMBER)
            inputs[i] = any_number;
    }
    int64_t constant = is_constant(inputs[1]) ? inputs[1].at.offset : 0;
    switch (value->operation) {
    case OPERATION_COPY:
    case OPERATION_EXTEND_SIGN:
        return inputs[0].kind == ORIGIN_NUMBER && value->source_size >= 4 ? inputs[0] : any_number;
    case OPERATION_ADD: result = sum(inputs[0], inputs[1]); break;
    case OPERATION_SUBTRACT:
        if (inputs[0].kind == ORIGIN_POINTER && inputs[0].pointer == inputs[1].pointer)
            return any_number;
        result = sum(inputs[0], scaled(inputs[1], -1));
        break;
    case OPERATION_MULTIPLY: return product(inputs[0], inputs[1]);
    case OPERATION_SHIFT_LEFT:
        return constant > 0 && constant < 32 ? scaled(inputs[0], 1LL << constant) : any_number;
    case OPERATION_AND:
        if (constant < 0 && inputs[0].kind == ORIGIN_POINTER) // it is aligned
            return sum(inputs[0], any_number);
        return constant ? scaled(any_number, 1LL << MINIMUM(__builtin_ctzll(constant), 31))
                        : any_number;
    default: return any_number;
    }
    return result.kind == ORIGIN_MIXED ? origin_of_form(tracing, &value->form) : result;
}

// The value with which an index begins tells the array of b[i - 1]. But it may be one that never
// comes to this instruction, and then the rest of the address tells.
static const struct expression *find_in_frame(struct tracing *tracing, const struct value *address,
                                              struct origin origin, bool *is_weak)
{
    const struct holdings *holdings = tracing->holdings;
    const struct expression *data =
        variable_in_frame(holdings, address->instruction, origin.frame, origin.at, is_weak);
    struct origin base = input_of(tracing, address, 0, BY_HISTORY);
    int64_t start = wrapping_add(base.at.offset, address->constant);
    if (base.kind != ORIGIN_FRAME || !origin.at.step || start == origin.at.offset)
        return data;
    origin.at.offset = start;
    const struct expression *other =
        variable_in_frame(holdings, address->instruction, origin.frame, origin.at, is_weak);
    return data && other && expression_root(data) != expression_root(other) ? NULL : data ?: other;
}

static const struct expression *find_access(struct tracing *tracing, uint32_t instruction,
                                            bool *is_weak)
{
    const struct value_graph *graph = tracing->graph;
    const struct value *address = value_at(graph, graph->instructions[instruction].address);
    const struct expression *anonymous = NULL;
    for (enum preference preference = 0; preference < PREFERENCES; preference++) {
        struct origin origin = origin_of_address(tracing, address, preference);
        const struct expression *data = NULL;
        if (origin.kind == ORIGIN_POINTER)
            data = expression_behind(tracing->expressions, origin.pointer, origin.at,
                                     graph->operands[instruction].memory.size);
        else if (origin.kind == ORIGIN_FRAME && preference == BY_HISTORY)
            data = find_in_frame(tracing, address, origin, is_weak);
        if (data && expression_is_named(data))
            return data;
        anonymous = anonymous ?: data;
    }
    return anonymous && anonymous->kind != EXPRESSION_ANONYMOUS ? anonymous : NULL;
}

// The pointer that every store puts in the word of the frame that an instruction loads.
static struct origin origin_of_stores(struct tracing *tracing, uint32_t instruction)
{
    const struct frame_stores *stores = &tracing->stores;
    struct origin result = {0};
    if (stores->words[instruction] == NO_ID)
        return any_number;
    each_neighbour(stored, &stores->values, stores->words[instruction])
        result = either(tracing, result, use_origin(tracing, *stored), false);
    return result.kind == ORIGIN_POINTER ? result : any_number;
}

static struct origin origin_of_load(struct tracing *tracing, const struct value *load)
{
    const struct memory_operand *memory = &tracing->graph->operands[load->instruction].memory;
    struct origin stored =
        load->kind == VALUE_RELOAD ? input_of(tracing, load, 0, BY_HISTORY) : any_number;
    if (memory->size != POINTER_SIZE)
        return stored.kind == ORIGIN_NUMBER ? stored : any_number;
    bool is_weak = false;
    const struct expression *data = find_access(tracing, load->instruction, &is_weak);
    if (!data && memory->is_relative)
        data = expression_address(tracing->expressions,
                                  global_behind_slot(tracing->globals, memory->offset));
    if ((!data || is_weak) && stored.kind == ORIGIN_NUMBER && stored.at.step == 1)
        stored = origin_of_stores(tracing, load->instruction);
    struct origin loaded = pointer(data, 0);
    return loaded.kind == ORIGIN_POINTER && !(is_weak && is_named(stored)) ? loaded : stored;
}

static struct origin origin_by_history(struct tracing *tracing, const struct value *value)
{
    struct origin result = {0};
    switch (value->kind) {
    case VALUE_CONSTANT:
        result = tracing->has_absolute_addresses ? global(tracing, value->constant) : any_number;
        return result.kind == ORIGIN_POINTER && !result.at.offset ? result
                                                                  : number(value->constant);
    case VALUE_PHI:
        for (int is_latch = 0; is_latch <= 1; is_latch++) {
            each_merged(way, tracing->graph, value)
            {
                if (is_latch == (value_at(tracing->graph, way->value) >= value))
                    result = either(tracing, result, use_origin(tracing, way->value), is_latch);
            }
        }
        return result.kind ? result : any_number;
    case VALUE_ADDRESS:
        result = origin_of_address(tracing, value, BY_HISTORY);
        return value->size == POINTER_SIZE || result.kind == ORIGIN_NUMBER ? result : any_number;
    case VALUE_LOAD:
    case VALUE_RELOAD: return origin_of_load(tracing, value);
    case VALUE_RESULT: return origin_of_result(tracing, value);
    default: return any_number;
    }
}

// A variable names a value that it holds from the start. If it gets it only later, as in
// `if (c->cost < least) best = c`, it may be the wrong name until then.
static struct origin origin_of(struct tracing *tracing, uint32_t id)
{
    const struct value *value = value_at(tracing->graph, id);
    const struct first_holder *first = &tracing->holdings->first_holders[id];
    struct origin history = origin_by_history(tracing, value);
    // Such as a length, which is the difference of two pointers into one array.
    if (history.kind == ORIGIN_MIXED && tracing->holdings->is_integer[id])
        history = any_number;
    // Only its form shows that i + 2 * i is a multiple of three.
    if (history.kind == ORIGIN_NUMBER && value->form.count && !value_is_atom(tracing->graph, id)) {
        struct origin whole = origin_of_form(tracing, &value->form);
        history = whole.kind == ORIGIN_NUMBER ? whole : history;
    }
    if (!first->binding || history.kind == ORIGIN_FRAME)
        return history;
    struct origin held = pointer(first->binding->content, first->binding->offset);
    if (!is_named(history))
        return held;
    if (!history.at.step && history.at.offset == held.at.offset)
        held.source = history.source ?: history.pointer;
    struct types *types = &tracing->expressions->types;
    bool is_stepped = value->kind == VALUE_RESULT || value->kind == VALUE_ADDRESS;
    bool is_cast =
        type_target(types, held.pointer->type) != type_target(types, history.pointer->type) &&
        type_target(types, held.pointer->type)->kind == TYPE_RECORD;
    bool is_prompt = value->block == tracing->graph->flow->steps[first->instruction].block;
    return !first->binding->is_weak && (is_cast || (is_prompt && !is_stepped)) ? held : history;
}

static void mark_frames(struct tracing *tracing)
{
    const struct value_graph *graph = tracing->graph;
    for (uint32_t i = 0; i < graph->flow->instructions.count; i++) {
        uint32_t id = graph->instructions[i].before[REGISTER_RSP];
        // Room for an array of variable length ends one frame, and begins another.
        if (id != NO_VALUE && (value_is_atom(graph, id) || value_at(graph, id)->form.count > 1)) {
            tracing->origins[id] = (struct origin){.kind = ORIGIN_FRAME, .frame = id};
            tracing->is_settled[id] = true;
        }
    }
}

static void need(struct tracing *tracing, id_list *pending, uint32_t id)
{
    if (!tracing->is_needed[id])
        vector_push(pending, id);
    tracing->is_needed[id] = true;
}

// All that origin_of may look at.
static void need_sources(struct tracing *tracing, id_list *pending, const struct value *value)
{
    const struct value_graph *graph = tracing->graph;
    for (uint32_t i = 0; i < value->form.count; i++)
        need(tracing, pending, value->form.values[i]);
    for (unsigned i = 0; i < value->input_count; i++)
        need(tracing, pending, value->inputs[i]);
    for (uint32_t i = 0; i < value->merged_count; i++)
        need(tracing, pending, graph->merged.items[value->first_merged + i].value);
    if (value->kind != VALUE_LOAD && value->kind != VALUE_RELOAD)
        return;
    need(tracing, pending, graph->instructions[value->instruction].address);
    uint32_t word = tracing->stores.words[value->instruction];
    if (word == NO_ID)
        return;
    each_neighbour(stored, &tracing->stores.values, word)
        need(tracing, pending, *stored);
}

// The values that the wanted addresses are computed from.
static void mark_needed(struct tracing *tracing, const bool *is_wanted)
{
    const struct value_graph *graph = tracing->graph;
    SCOPED_VECTOR id_list pending = {0};
    for (uint32_t i = 0; i < graph->flow->instructions.count; i++) {
        if (!is_wanted || is_wanted[i])
            need(tracing, &pending, graph->instructions[i].address);
    }
    while (pending.count)
        need_sources(tracing, &pending, value_at(graph, pending.items[--pending.count]));
}

// Gives whether anything changed.
static bool trace_once(struct tracing *tracing, unsigned round)
{
    bool has_changed = false;
    for (uint32_t id = 0; id < tracing->graph->values.count; id++) {
        if (!tracing->is_needed[id] || tracing->is_settled[id] || tracing->is_current[id])
            continue;
        tracing->is_current[id] = true;
        tracing->traced = id;
        struct origin origin = origin_of(tracing, id);
        if (memcmp(&origin, &tracing->origins[id], sizeof origin) == 0)
            continue;
        tracing->is_settled[id] =
            round >= HOPEFUL_ROUNDS && value_at(tracing->graph, id)->kind == VALUE_PHI;
        change_origin(tracing, id, tracing->is_settled[id] ? any_number : origin);
        has_changed = true;
    }
    tracing->traced = NO_ID;
    return has_changed;
}

const struct expression **find_accessed_data(const struct holdings *holdings,
                                             struct globals *globals, const bool *is_wanted)
{
    const struct value_graph *graph = holdings->graph;
    const struct elf_file *file = image_code_file(holdings->image);
    SCOPED_FREE struct origin *origins = allocate(graph->values.count, sizeof *origins);
    SCOPED_FREE bool *is_needed = allocate(graph->values.count, sizeof *is_needed);
    SCOPED_FREE bool *is_settled = allocate(graph->values.count, sizeof *is_settled);
    SCOPED_FREE bool *is_current = allocate(graph->values.count, sizeof *is_current);
    SCOPED_FREE uint32_t *first_uses = allocate_ids(graph->values.count);
    struct tracing tracing = {.holdings = holdings,
                              .graph = graph,
                              .expressions = holdings->expressions,
                              .globals = globals,
                              .has_absolute_addresses = file && file->type == ET_EXEC,
                              .origins = origins,
                              .is_needed = is_needed,
                              .is_settled = is_settled,
                              .is_current = is_current,
                              .first_uses = first_uses};
    frame_stores_init(&tracing.stores, holdings);
    mark_frames(&tracing);
    mark_needed(&tracing, is_wanted);
    unsigned round = 0;
    while (round < MOST_ROUNDS && trace_once(&tracing, round))
        round++;
    const struct expression **accessed = allocate(graph->flow->instructions.count, sizeof(void *));
    for (uint32_t i = 0; round < MOST_ROUNDS && i < graph->flow->instructions.count; i++) {
        uint32_t address = graph->instructions[i].address;
        if (address != NO_VALUE && is_needed[address])
            accessed[i] = find_access(&tracing, i, &(bool){false});
    }
    vector_deinit(&tracing.uses);
    frame_stores_deinit(&tracing.stores);
    return accessed;
}
