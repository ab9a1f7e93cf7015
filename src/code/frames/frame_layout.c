#include "code/frames/frame_layout.h"

struct frame_layout frame_layout_at_return(const struct calling_convention *convention)
{
    int32_t pushed = convention->has_link_register ? 0 : convention->word_size;
    return (struct frame_layout){
        .cfa = {.is_known = true, .base = convention->stack_pointer, .offset = pushed},
        .frame_pointer = {RECOVER_FROM_REGISTER, convention->frame_pointer},
        .return_address =
            pushed ? (struct recovery){RECOVER_AT_OFFSET, -pushed}
                   : (struct recovery){RECOVER_FROM_REGISTER, convention->return_address},
    };
}

static bool recovery_equals(struct recovery a, struct recovery b)
{
    return a.kind == b.kind && a.value == b.value;
}

bool frame_layout_equals(const struct frame_layout *a, const struct frame_layout *b)
{
    return a->cfa.is_known == b->cfa.is_known && a->cfa.is_saved == b->cfa.is_saved &&
           a->cfa.base == b->cfa.base && a->cfa.slot == b->cfa.slot &&
           a->cfa.offset == b->cfa.offset && recovery_equals(a->frame_pointer, b->frame_pointer) &&
           recovery_equals(a->return_address, b->return_address);
}

static bool is_in_register(struct recovery saved, unsigned number)
{
    return saved.kind == RECOVER_FROM_REGISTER && (unsigned)saved.value == number;
}

// Where a move's word of memory lies from the CFA, if that can be told.
static bool find_slot(struct cfa cfa, struct move move, int32_t *slot)
{
    return cfa.is_known && !cfa.is_saved && cfa.base == move.base &&
           !__builtin_sub_overflow(move.offset, cfa.offset, slot);
}

static struct cfa cfa_before(struct cfa cfa, struct move move)
{
    if (move.kind == MOVE_STORE) {
        if (cfa.is_saved && cfa.base == move.base && cfa.slot == move.offset)
            return (struct cfa){.is_known = cfa.is_known && move.value != OTHER_VALUE,
                                .base = move.value,
                                .offset = cfa.offset};
    } else if (cfa.base == move.value && move.kind == MOVE_SUM) {
        int32_t *distance = cfa.is_saved ? &cfa.slot : &cfa.offset;
        cfa.is_known &= !__builtin_add_overflow(*distance, move.offset, distance);
        cfa.base = move.base;
    } else if (cfa.base == move.value) {
        cfa.is_known &= !cfa.is_saved;
        cfa.is_saved = true;
        cfa.base = move.base;
        cfa.slot = move.offset;
    }
    return cfa;
}

// `cfa` is that before the move.
static struct recovery saved_before(struct recovery saved, struct move move, struct cfa cfa)
{
    const struct recovery lost = {RECOVER_NOTHING};
    int32_t slot = 0;
    bool has_slot = find_slot(cfa, move, &slot);
    if (move.kind == MOVE_STORE) {
        if (!has_slot || saved.kind != RECOVER_AT_OFFSET || saved.value != slot)
            return saved;
        return move.value == OTHER_VALUE ? lost
                                         : (struct recovery){RECOVER_FROM_REGISTER, move.value};
    }
    if (!is_in_register(saved, move.value))
        return saved;
    if (move.kind == MOVE_LOAD)
        return has_slot ? (struct recovery){RECOVER_AT_OFFSET, slot} : lost;
    return move.offset ? lost : (struct recovery){RECOVER_FROM_REGISTER, move.base};
}

void frame_layout_undo(struct frame_layout *layout, const struct moves *moves)
{
    for (uint32_t left = moves->clobbers; left; left &= left - 1) {
        unsigned number = __builtin_ctz(left);
        layout->cfa.is_known &= layout->cfa.base != number;
        if (is_in_register(layout->frame_pointer, number))
            layout->frame_pointer = (struct recovery){RECOVER_NOTHING};
        if (is_in_register(layout->return_address, number))
            layout->return_address = (struct recovery){RECOVER_NOTHING};
    }
    for (size_t i = moves->count; i-- > 0;) {
        layout->cfa = cfa_before(layout->cfa, moves->items[i]);
        layout->frame_pointer = saved_before(layout->frame_pointer, moves->items[i], layout->cfa);
        layout->return_address = saved_before(layout->return_address, moves->items[i], layout->cfa);
    }
}
