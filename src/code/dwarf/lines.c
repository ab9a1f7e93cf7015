#include "code/dwarf/lines.h"

#include "base/sort.h"

#include <dwarf.h>

enum {
    ROWS_PER_CHECKPOINT = 16
};

void line_program_deinit(struct line_program *program)
{
    vector_deinit(&program->folders);
    vector_deinit(&program->files);
    vector_deinit(&program->checkpoints);
    vector_deinit(&program->spans);
    vector_deinit(&program->sequences);
}

static bool read_header(struct line_program *program)
{
    struct dwarf_encoding *encoding = &program->encoding;
    uint64_t size = dwarf_unit_size(program->file, SECTION_LINE, program->offset);
    struct cursor whole = dwarf_part_cursor(program->file, SECTION_LINE, program->offset, size);
    struct cursor unit = dwarf_take_unit(&whole, &encoding->offset_size);
    encoding->version = cursor_u16(&unit);
    if (encoding->version >= 5) {
        encoding->address_size = cursor_u8(&unit);
        cursor_u8(&unit); // the size of a segment selector
    }
    uint64_t header_size = dwarf_read_fixed(&unit, encoding->offset_size);
    struct cursor header = cursor_over(cursor_take(&unit, header_size), unit.swapped);
    program->instruction_size = cursor_u8(&header);
    cursor_take(&header, encoding->version >= 4 ? 2 : 1); // VLIW bundles, and default_is_stmt
    program->line_base = (int8_t)cursor_u8(&header);
    program->line_range = cursor_u8(&header);
    program->opcode_base = cursor_u8(&header);
    program->operand_counts = cursor_take(&header, program->opcode_base - 1);
    if (header.overrun || encoding->version < 2 || encoding->version > 5 || !program->line_range)
        return false;
    program->lists = header;
    program->instructions = cursor_rest(&unit);
    return true;
}

void line_program_read_header(struct line_program *program)
{
    if (!once_begin(&program->header_once))
        return;
    if (program->file && !read_header(program))
        dwarf_report_damage(program->file, SECTION_LINE);
    once_end(&program->header_once);
}

enum step {
    STEP_ROW,
    STEP_SEQUENCE_END, // the row has only an address: the first after the sequence
    STEP_PROGRAM_END
};

// Gives whether it ends a sequence.
static ALWAYS_INLINE bool run_extended(struct cursor *code, struct line_row *row)
{
    struct cursor operands = cursor_over(cursor_take(code, cursor_uleb128(code)), code->swapped);
    uint8_t opcode = cursor_u8(&operands);
    if (opcode == DW_LNE_set_address)
        row->address = cursor_word(&operands, operands.left != 4);
    else if (opcode == DW_LNE_set_discriminator)
        row->discriminator = cursor_uleb128(&operands);
    return opcode == DW_LNE_end_sequence;
}

// Runs to the next row.
static ALWAYS_INLINE enum step step(const struct line_program *program, struct cursor *code,
                                    struct line_row *row)
{
    uint64_t unit = program->instruction_size;
    row->discriminator = 0;
    while (code->left) {
        uint8_t opcode = cursor_u8(code);
        if (opcode >= program->opcode_base) {
            uint8_t special = opcode - program->opcode_base;
            row->address += unit * (special / program->line_range);
            row->line += program->line_base + special % program->line_range;
            return STEP_ROW;
        }
        // By far the commonest, and tested apart because a jump table predicts worse.
        if (opcode == DW_LNS_set_column) {
            row->column = cursor_uleb128(code);
            continue;
        }
        switch (opcode) {
        case 0:
            if (run_extended(code, row))
                return STEP_SEQUENCE_END;
            break;
        case DW_LNS_copy: return STEP_ROW;
        case DW_LNS_negate_stmt: break;
        case DW_LNS_advance_pc: row->address += unit * cursor_uleb128(code); break;
        case DW_LNS_advance_line: row->line += (uint32_t)cursor_sleb128(code); break;
        case DW_LNS_set_file: row->file = cursor_uleb128(code); break;
        case DW_LNS_fixed_advance_pc: row->address += cursor_u16(code); break;
        case DW_LNS_const_add_pc:
            row->address += unit * ((UINT8_MAX - program->opcode_base) / program->line_range);
            break;
        default:
            for (unsigned i = program->operand_counts.data[opcode - 1]; i > 0; i--)
                cursor_uleb128(code);
        }
    }
    return STEP_PROGRAM_END;
}

// Gives false if the program stops in the middle of it.
static ALWAYS_INLINE bool run_sequence(struct line_program *program, struct cursor *code)
{
    struct line_row row = {.file = 1, .line = 1};
    enum step last = step(program, code, &row);
    if (last != STEP_ROW)
        return true;
    code_address start = row.address;
    bool is_kept = dwarf_is_code(program->file->context, start);
    uint32_t first = program->checkpoints.count;
    while (last == STEP_ROW) {
        if (is_kept)
            vector_push(&program->checkpoints, (struct line_checkpoint){row, code->left});
        for (unsigned i = 0; i < ROWS_PER_CHECKPOINT && last == STEP_ROW; i++)
            last = step(program, code, &row);
    }
    if (is_kept) {
        range_table_add(&program->sequences, start, row.address, program->spans.count);
        vector_push(&program->spans,
                    (struct checkpoint_span){first, program->checkpoints.count - first});
    }
    return last == STEP_SEQUENCE_END;
}

void line_program_run(struct line_program *program)
{
    if (!once_begin(&program->run_once))
        return;
    line_program_read_header(program);
    struct cursor code = cursor_over(program->instructions, program->lists.swapped);
    if (code.left && dwarf_may_read(program->file, SECTION_LINE))
        dwarf_count_read(program->file, SECTION_LINE, code.left);
    else
        code.left = 0;
    while (code.left)
        if (!run_sequence(program, &code) || code.overrun)
            dwarf_report_damage(program->file, SECTION_LINE);
    range_table_finish(&program->sequences, LOWEST_OWNER);
    once_end(&program->run_once);
}

struct source_position line_program_find(struct line_program *program, code_address address)
{
    line_program_run(program);
    uint32_t index = range_table_find(&program->sequences, address);
    if (index == NO_ID)
        return (struct source_position){0};
    struct checkpoint_span span = program->spans.items[index];
    const struct line_checkpoint *checkpoint = &program->checkpoints.items[span.first];
    checkpoint += count_up_to(checkpoint + 1, span.count - 1, row.address, address);
    struct cursor code = cursor_over(program->instructions, program->lists.swapped);
    cursor_take(&code, code.left - checkpoint->left);
    // Of several rows at one address, the last holds.
    struct line_row found = checkpoint->row, next = found;
    while (step(program, &code, &next) == STEP_ROW && next.address <= address)
        found = next;
    return dwarf_position(line_program_source(program, found.file), found.line, found.column,
                          found.discriminator);
}
