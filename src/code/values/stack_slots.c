#include "code/values/stack_slots.h"

#include "base/map.h"

// All the uses of one address in the frame.
struct frame_use {
    struct frame_address {
        int64_t base, offset;
    } key;
    uint32_t count;
    uint8_t size; // the largest
    bool is_taken, is_mixed, may_escape;
};

static bool copies(const struct operands *operands, uint8_t source)
{
    return operands->operation == OPERATION_COPY && operands->sources[0].number == source;
}

static bool has_frame_pointer(const struct operands *operands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (operands[i].result == REGISTER_RBP && copies(&operands[i], REGISTER_RSP))
            return true;
    }
    return false;
}

static int compare_addresses(const void *first, const void *second)
{
    const struct frame_address *a = first, *b = second;
    return a->base != b->base ? COMPARE(a->base, b->base) : COMPARE(a->offset, b->offset);
}

static int compare_counts(const void *first, const void *second)
{
    const struct frame_use *a = first, *b = second;
    return a->count != b->count ? COMPARE(b->count, a->count) : compare_addresses(a, b);
}

// `uses` are in order of address.
static void mark_neighbours(struct frame_use *uses, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t next = i + 1; next < count && uses[next].key.base == uses[i].key.base; next++) {
            uses[next].may_escape |= uses[i].may_escape || uses[i].is_taken;
            if (uses[next].key.offset >= uses[i].key.offset + uses[i].size)
                break;
            uses[i].is_mixed = uses[next].is_mixed = true;
        }
    }
}

void stack_slots_find(const struct operands *operands, size_t count, stack_slot_list *slots)
{
    uint8_t frame_pointer = has_frame_pointer(operands, count) ? REGISTER_RBP : REGISTER_RSP;
    SCOPED_MAP MAP(struct frame_use) uses = {0};
    for (const struct operands *at = operands; at < operands + count; at++) {
        const struct memory_operand *memory = &at->memory;
        if (copies(at, REGISTER_RSP) && at->result != frame_pointer)
            map_entry(&uses, (struct frame_address){REGISTER_RSP, 0})->is_taken = true;
        if (memory->base != REGISTER_RSP && memory->base != frame_pointer)
            continue;
        struct frame_use *use =
            map_entry(&uses, (struct frame_address){memory->base, memory->offset});
        if (memory->index || !operands_touch_memory(at)) {
            use->is_taken = true;
            continue;
        }
        use->is_mixed |= use->count++ && use->size != memory->size;
        use->size = MAXIMUM(use->size, memory->size);
    }
    vector_sort(&uses, compare_addresses);
    mark_neighbours(uses.items, uses.count);
    vector_sort(&uses, compare_counts);
    vector_each(use, &uses) {
        if (!use->is_taken && !use->is_mixed && slots->count < MOST_STACK_SLOTS)
            vector_push(slots, (struct stack_slot){.offset = use->key.offset,
                                                   .base = use->key.base,
                                                   .size = use->size,
                                                   .may_escape = use->may_escape});
    }
}

uint32_t stack_slot_of(const stack_slot_list *slots, const struct memory_operand *memory)
{
    if (memory->index || (memory->base != REGISTER_RSP && memory->base != REGISTER_RBP))
        return NO_ID;
    vector_each(slot, slots) {
        if (slot->base == memory->base && slot->offset == memory->offset)
            return vector_index(slots, slot);
    }
    return NO_ID;
}
