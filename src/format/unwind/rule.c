// Runs an entry's program, which changes the rule step by step, until it passes an address.
#include "format/unwind/rule.h"

#include <dwarf.h>

enum {
    // The three commonest instructions hold an operand in their low bits.
    OPERAND_MASK = 0x3f,
    MOST_REMEMBERED = 8
};

struct machine {
    const struct frame_section *section;
    const struct frame_entry *entry;
    struct cursor program;
    uint64_t distance; // to the wanted address
    uint64_t length;   // of the step that passed it; zero until then
    struct unwind_rule *rule;
    struct unwind_rule initial; // as the CIE left it
    size_t remembered_count;
    struct unwind_rule remembered[MOST_REMEMBERED];
};

static void advance(struct machine *machine, uint64_t units)
{
    uint64_t step = units * machine->entry->code_alignment;
    if (step > machine->distance)
        machine->length = step;
    else
        machine->distance -= step;
}

static int32_t narrowed(struct machine *machine, uint64_t value)
{
    machine->program.overrun |= (int64_t)value != (int32_t)value;
    return (int32_t)value;
}

static int32_t read_offset(struct machine *machine, bool is_signed)
{
    struct cursor *program = &machine->program;
    uint64_t units = is_signed ? (uint64_t)cursor_sleb128(program) : cursor_uleb128(program);
    return narrowed(machine, units * machine->entry->data_alignment);
}

static int32_t read_expression(struct machine *machine)
{
    int32_t offset = narrowed(machine, machine->program.at - machine->section->bytes.data);
    cursor_take(&machine->program, cursor_uleb128(&machine->program));
    machine->rule->section = machine->section;
    return offset;
}

static struct recovery read_recovery(struct machine *machine, uint8_t code, uint64_t number)
{
    switch (code) {
    case DW_CFA_offset:
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        return (struct recovery){RECOVER_AT_OFFSET,
                                 read_offset(machine, code == DW_CFA_offset_extended_sf)};
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        return (struct recovery){RECOVER_AS_OFFSET,
                                 read_offset(machine, code == DW_CFA_val_offset_sf)};
    case DW_CFA_restore:
    case DW_CFA_restore_extended: return machine->initial.registers[number % UNWIND_REGISTERS];
    case DW_CFA_register:
        return (struct recovery){RECOVER_FROM_REGISTER,
                                 narrowed(machine, cursor_uleb128(&machine->program))};
    case DW_CFA_expression:
        return (struct recovery){RECOVER_AT_EXPRESSION, read_expression(machine)};
    case DW_CFA_val_expression:
        return (struct recovery){RECOVER_AS_EXPRESSION, read_expression(machine)};
    case DW_CFA_undefined: return (struct recovery){RECOVER_NOTHING};
    case DW_CFA_same_value: return (struct recovery){RECOVER_UNCHANGED};
    default: machine->program.overrun = true; return (struct recovery){RECOVER_NOTHING};
    }
}

static void set_register(struct machine *machine, uint8_t code, uint64_t number)
{
    unwind_rule_set(machine->rule, number, read_recovery(machine, code, number));
}

static void set_cfa_register(struct machine *machine)
{
    uint64_t number = cursor_uleb128(&machine->program);
    machine->rule->cfa_register = MINIMUM(number, UNWIND_REGISTERS);
    machine->rule->cfa_is_expression = false;
}

static void remember(struct machine *machine)
{
    if (machine->remembered_count == MOST_REMEMBERED)
        machine->program.overrun = true;
    else
        machine->remembered[machine->remembered_count++] = *machine->rule;
}

static void recall(struct machine *machine)
{
    if (machine->remembered_count == 0)
        machine->program.overrun = true;
    else
        *machine->rule = machine->remembered[--machine->remembered_count];
}

static void run_long_instruction(struct machine *machine, uint8_t code)
{
    struct cursor *program = &machine->program;
    struct unwind_rule *rule = machine->rule;
    if (code == DW_CFA_def_cfa || code == DW_CFA_def_cfa_sf)
        set_cfa_register(machine);
    switch (code) {
    case DW_CFA_advance_loc1: advance(machine, cursor_u8(program)); break;
    case DW_CFA_advance_loc2: advance(machine, cursor_u16(program)); break;
    case DW_CFA_advance_loc4: advance(machine, cursor_u32(program)); break;
    case DW_CFA_remember_state: remember(machine); break;
    case DW_CFA_restore_state: recall(machine); break;
    case DW_CFA_def_cfa_register: set_cfa_register(machine); break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_offset: rule->cfa_value = narrowed(machine, cursor_uleb128(program)); break;
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_offset_sf: rule->cfa_value = read_offset(machine, true); break;
    case DW_CFA_def_cfa_expression:
        rule->cfa_value = read_expression(machine);
        rule->cfa_is_expression = true;
        break;
    case DW_CFA_GNU_args_size: cursor_uleb128(program); break;
    case DW_CFA_AARCH64_negate_ra_state: // signatures are stripped whether or not there is one
    case DW_CFA_nop: break;
    default: set_register(machine, code, cursor_uleb128(program)); break;
    }
}

static bool run(struct machine *machine, struct bytes program)
{
    machine->program = cursor_over(program, machine->section->swapped);
    while (machine->program.left && !machine->program.overrun && !machine->length) {
        uint8_t code = cursor_u8(&machine->program), short_code = code & ~OPERAND_MASK;
        if (short_code == DW_CFA_advance_loc)
            advance(machine, code & OPERAND_MASK);
        else if (short_code)
            set_register(machine, short_code, code & OPERAND_MASK);
        else
            run_long_instruction(machine, code);
    }
    return !machine->program.overrun;
}

bool unwind_rule_find(const struct frame_table *table, code_address address,
                      struct unwind_rule *rule, struct code_extent *extent)
{
    struct frame_entry entry;
    if (!frame_table_find(table, address, &entry) || entry.return_register >= UNWIND_REGISTERS)
        return false;
    *rule = (struct unwind_rule){.cfa_register = UNWIND_REGISTERS,
                                 .return_register = entry.return_register,
                                 .is_signal_frame = entry.is_signal_frame};
    struct machine machine; // too large to clear for every address
    machine.section = &table->section;
    machine.entry = &entry;
    machine.distance = address - entry.start;
    machine.length = 0;
    machine.rule = rule;
    machine.initial = *rule;
    machine.remembered_count = 0;
    if (!run(&machine, entry.common_program))
        return false;
    machine.initial = *rule;
    if (!run(&machine, entry.program))
        return false;
    code_address first = address - machine.distance;
    uint64_t left = entry.start + entry.size - first;
    *extent = (struct code_extent){
        first, first + (machine.length ? MINIMUM(machine.length, left) : left) - 1};
    return rule->cfa_is_expression || rule->cfa_register < UNWIND_REGISTERS;
}
