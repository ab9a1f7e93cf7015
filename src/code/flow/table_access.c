#include "code/flow/table_access.h"

enum {
    MAX_DEPTH = 12,          // of operations that lead to a value
    CONSTANT_DEPTH = 3,      // enough for the address of a variable on i386
    MAX_CHECK_DISTANCE = 32, // from a range check to its jump
    // No program lies lower unless it is position-independent. A smaller immediate is a number,
    // and on another path perhaps a different one.
    LOWEST_ADDRESS = 0x10000,
};

// constant + (unknown << shift)
struct value {
    uint64_t constant;
    uint64_t unknown; // a hash of where it came from, so that it can be recognised; zero if none
    int shift;
    uint64_t limit; // the unknown is below this; zero if nothing is known

    // Where the unknown was loaded from a table: which, and the unknown that chose the entry.
    struct table_access table;
    uint64_t index;
};

// Where the search stands. Only the load nearest to the jump can be from its table.
struct slice_point {
    uint32_t instruction;
    unsigned depth;
    bool wants_entry;
};

// Whether every path to `to` comes straight from `from`.
static bool runs_straight(const struct slicer *slicer, uint32_t from, uint32_t to)
{
    if (to - from > MAX_CHECK_DISTANCE)
        return false;
    for (; to > from; to--)
        if (slicer->is_target[to])
            return false;
    return true;
}

static struct value unknown(uint64_t first, uint64_t second)
{
    return (struct value){.unknown = hash_step(hash_step(1, first), second) | 1};
}

static struct value value_after(struct slicer *slicer, struct slice_point point,
                                struct effect effect);

static struct value value_before(struct slicer *slicer, struct slice_point point, unsigned number)
{
    if (!number)
        return (struct value){0};
    uint32_t writer = slicer_find_writer(slicer, point.instruction, number, UINT32_MAX);
    if (writer == NO_ID || point.depth == MAX_DEPTH ||
        !effect_sets(slicer_effect(slicer, writer), number))
        return unknown(writer, number);
    struct value value = value_after(slicer,
                                     (struct slice_point){.instruction = writer,
                                                          .depth = point.depth + 1,
                                                          .wants_entry = point.wants_entry},
                                     *slicer_effect(slicer, writer));
    if (!runs_straight(slicer, writer, point.instruction))
        value.limit = 0;
    return value;
}

static struct value add(struct value a, struct value b)
{
    if (a.unknown && b.unknown)
        return unknown(a.unknown, b.unknown);
    struct value sum = a.unknown ? a : b;
    sum.constant = a.constant + b.constant;
    return sum;
}

// The same value as a bare unknown, however it was computed: what an index is to its table.
static struct value opaque(struct value value)
{
    if (value.unknown && !value.shift && !value.constant)
        return value;
    return unknown(hash_step(value.unknown, value.shift), value.constant);
}

// Leaves out the offset.
static struct value add_registers(struct slicer *slicer, struct slice_point point,
                                  const struct effect *effect)
{
    struct value index = value_before(slicer, point, effect->index);
    if (effect->kind == EFFECT_SUM && index.table.entry_size == effect->size)
        index.table.is_signed |= effect->is_signed;
    if (effect->index && (effect->shift > 0 || (effect->shift < 0 && index.constant)))
        index = opaque(index);
    index.shift += index.unknown ? effect->shift : 0;
    if (index.shift < 0)
        index = opaque(index);
    return add(value_before(slicer, point, effect->base), index);
}

static struct value sum(struct slicer *slicer, struct slice_point point,
                        const struct effect *effect)
{
    struct value value = add_registers(slicer, point, effect);
    bool is_number = effect->offset > -LOWEST_ADDRESS && effect->offset < LOWEST_ADDRESS &&
                     !slicer->graph->instructions.items[point.instruction].has_reference;
    if (is_number && !effect->base && !effect->index)
        return unknown(point.instruction, 0);
    // Cases that do not begin at zero: what is checked and looked up is the difference.
    bool is_plain = value.unknown && !value.shift && !value.constant;
    if (effect->offset && is_plain && (is_number || !value.table.entry_size))
        return unknown(value.unknown, effect->offset);
    value.constant += effect->offset;
    return value;
}

static struct value mask(struct slicer *slicer, struct slice_point point,
                         const struct effect *effect)
{
    struct value value = value_before(slicer, point, effect->base);
    bool only_extends = effect->offset == UINT8_MAX || effect->offset == UINT16_MAX;
    if (!only_extends || !value.unknown || value.shift || value.constant)
        value = unknown(value.unknown, effect->offset);
    value.limit = effect->offset > 0 ? (uint64_t)effect->offset + 1 : 0;
    return value;
}

static struct value load(struct slicer *slicer, struct slice_point point,
                         const struct effect *effect)
{
    uint32_t id = point.instruction;
    struct slice_point store = point;
    unsigned spilled = effect->is_frame && !effect->index
                           ? slicer_find_stored(slicer, &store.instruction, effect)
                           : NO_REGISTER;
    if (spilled) {
        struct value stored = value_before(slicer, store, spilled);
        stored.limit = 0;
        return stored;
    }
    // Two loads through the same registers are taken for the same value.
    struct value value = unknown(
        hash_step(slicer_find_writer(slicer, id, effect->base, UINT32_MAX), effect->base),
        hash_step(slicer_find_writer(slicer, id, effect->index, UINT32_MAX), effect->offset));
    value.limit = effect->size == 1 && !effect->is_signed ? UINT8_MAX + 1 : 0;
    if (!point.wants_entry)
        return value;
    struct value address = add_registers(slicer, (struct slice_point){id, point.depth}, effect);
    if (address.unknown && address.shift < 8 && effect->size <= 1 << address.shift) {
        value.index = address.unknown;
        value.table = (struct table_access){.address = address.constant + effect->offset,
                                            .stride = 1 << address.shift,
                                            .entry_size = effect->size,
                                            .is_signed = effect->is_signed,
                                            .count = address.limit};
    }
    return value;
}

static struct value value_after(struct slicer *slicer, struct slice_point point,
                                struct effect effect)
{
    switch (effect.kind) {
    case EFFECT_PAGE: return (struct value){effect.offset};
    case EFFECT_SUM: return sum(slicer, point, &effect);
    case EFFECT_MASK: return mask(slicer, point, &effect);
    case EFFECT_LOAD:
        return add(load(slicer, point, &effect), value_before(slicer, point, effect.addend));
    default: return unknown(point.instruction, 0);
    }
}

static bool is_index(struct value value, uint64_t index)
{
    return opaque(value).unknown == index;
}

// The immediate that a register was last given; negative if it was given something else.
static int64_t immediate_in(struct slicer *slicer, uint32_t id, unsigned number)
{
    uint32_t writer = slicer_find_writer(slicer, id, number, UINT32_MAX);
    if (writer == NO_ID)
        return number ? -1 : 0;
    const struct effect *effect = slicer_effect(slicer, writer);
    return effect->kind == EFFECT_SUM && !effect->base && !effect->index ? effect->offset : -1;
}

// How many values the index can have if `relation` holds in the comparison at `id`; else zero.
static int64_t count_allowed(struct slicer *slicer, uint32_t id, enum relation relation,
                             uint64_t index)
{
    const struct effect test = *slicer_effect(slicer, id);
    struct slice_point point = {id};
    if (relation >= RELATION_AT_LEAST)
        return is_index(value_before(slicer, point, test.bound_register), index)
                   ? immediate_in(slicer, id, test.base) + (relation == RELATION_AT_LEAST)
                   : 0;
    struct value tested = test.kind == EFFECT_LOAD ? load(slicer, point, &test)
                                                   : value_before(slicer, point, test.base);
    return is_index(tested, index) ? immediate_in(slicer, id, test.bound_register) + test.bound +
                                         (relation == RELATION_AT_MOST)
                                   : 0;
}

static int64_t find_checked_count(struct slicer *slicer, uint32_t jump, uint64_t index)
{
    static const enum relation opposites[] = {[RELATION_BELOW] = RELATION_AT_LEAST,
                                              [RELATION_AT_MOST] = RELATION_ABOVE,
                                              [RELATION_AT_LEAST] = RELATION_BELOW,
                                              [RELATION_ABOVE] = RELATION_AT_MOST};
    enum relation holds = RELATION_OTHER;
    uint32_t after = jump, id = slicer_step_back(slicer, jump);
    for (unsigned i = 0; i < MAX_CHECK_DISTANCE && id != NO_ID; i++) {
        const struct effect effect = *slicer_effect(slicer, id);
        if (slicer->graph->steps[id].table != NO_ID)
            break; // what was checked before another switch says too little
        if (effect.taken_if)
            holds = after == id + 1 ? opposites[effect.taken_if] : effect.taken_if;
        if (effect.compares && holds) {
            int64_t count = count_allowed(slicer, id, holds, index);
            if (count > 0)
                return count;
            holds = RELATION_OTHER;
        }
        after = id;
        id = slicer_step_back(slicer, id);
    }
    return 0;
}

bool slicer_find_table(struct slicer *slicer, uint32_t jump, struct table_access *access)
{
    struct value target = value_after(slicer, (struct slice_point){jump, .wants_entry = true},
                                      *slicer_effect(slicer, jump));
    if (!target.table.entry_size)
        return false;
    *access = target.table;
    access->base = target.constant;
    access->shift = target.shift;
    int64_t count = find_checked_count(slicer, jump, target.index);
    access->is_checked = count > 0;
    access->count = count > 0 ? (uint64_t)count : access->count;
    return true;
}

bool slicer_find_constant(struct slicer *slicer, uint32_t instruction, code_address *address)
{
    const struct effect effect = *slicer_effect(slicer, instruction);
    if (effect.kind != EFFECT_SUM || effect.index)
        return false;
    struct value value =
        sum(slicer, (struct slice_point){instruction, MAX_DEPTH - CONSTANT_DEPTH}, &effect);
    *address = value.constant;
    return !value.unknown;
}
