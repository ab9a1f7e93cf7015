// Unwind tables, from their entries to a step up the stack. The input is read as each kind of
// table, and is the stack too.
#include "harness.h"

#include "format/unwind/step.h"

enum {
    MOST_RULES = 64,
    STACK_POINTER = 7,
    STACK_START = 0x7000,
    TABLE_ADDRESS = 0x100000
};

static void step(const struct unwind_rule *rule, const struct frame_section *section)
{
    struct stack_copy stack = {section->bytes, STACK_START, section->is_64_bit, section->swapped};
    struct machine_state state = {0};
    for (unsigned number = 0; number < UNWIND_REGISTERS; number++)
        machine_state_set(&state, number, STACK_START + number);
    unwind_step(rule, STACK_POINTER, UINT32_MAX, &stack, &state);
}

static void walk(const struct frame_table *table)
{
    code_address address = 0;
    for (unsigned i = 0; i < MOST_RULES && address != UINT64_MAX; i++) {
        struct unwind_rule rule;
        struct code_extent extent;
        if (unwind_rule_find(table, address, &rule, &extent)) {
            step(&rule, &table->section);
            address = saturating_add(extent.last, 1);
        } else {
            address = frame_table_next_start(table, address);
        }
    }
}

static void read_table(struct frame_section section)
{
    SCOPED(frame_table_deinit) struct frame_table table = {0};
    frame_table_init(&table, section);
    walk(&table);
}

// The input is .eh_frame_hdr, and .eh_frame lies where that says.
static void read_indexed_table(struct frame_section header)
{
    SCOPED(frame_table_deinit) struct frame_table table = {0};
    if (!frame_table_init_indexed(&table, header))
        return;
    table.section.bytes = bytes_from(header.bytes, table.section.address - header.address);
    walk(&table);
}

void fuzz(struct bytes input)
{
    read_table((struct frame_section){input, TABLE_ADDRESS, .is_64_bit = true});
    read_table((struct frame_section){input, .is_debug_frame = true, .is_64_bit = true});
    read_table((struct frame_section){input, TABLE_ADDRESS, .is_64_bit = false});
    read_indexed_table((struct frame_section){input, TABLE_ADDRESS, .is_64_bit = true});
}
