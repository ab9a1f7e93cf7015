#include "format/jit/map_asm.h"

#include "format/jit/lines.h"

static bool parse_instruction(struct bytes text, unsigned base, struct asm_line *line)
{
    if (!take_number(&text, base, &line->offset) || !bytes_start_with(text, ":"))
        return false;
    text = without_leading_blanks(bytes_from(text, 1));
    size_t length = 0;
    while (length < text.size && !byte_is_blank(text.data[length]))
        length++;
    line->mnemonic = bytes_slice(text, 0, length);
    text = without_leading_blanks(bytes_from(text, length));
    const uint8_t *comment = text.size ? memchr(text.data, ';', text.size) : NULL;
    text.size = comment ? (size_t)(comment - text.data) : text.size;
    line->operands = without_trailing_blanks(text);
    return length > 0;
}

// An instruction that was cut off after its offset also ends in a colon, but is padded.
static bool is_header(struct bytes line, const uint8_t *margin)
{
    return line.size > 1 && line.data == margin && line.data[line.size - 1] == ':';
}

bool asm_next_block(struct bytes *text, struct asm_block *block)
{
    *block = (struct asm_block){0};
    for (struct bytes rest = without_byte_order_mark(*text); rest.size; *text = rest) {
        const uint8_t *margin = rest.data;
        struct bytes line = take_trimmed_line(&rest);
        if (is_header(line, margin)) {
            if (block->header.size)
                break;
            *block = (struct asm_block){bytes_slice(line, 0, line.size - 1), {rest.data}};
        } else if (block->header.size && line.size) {
            block->lines.size = line.data + line.size - block->lines.data;
        }
    }
    return block->header.size;
}

static bool has_hex_offsets(struct bytes lines)
{
    struct asm_line line;
    while (lines.size) {
        struct bytes text = take_trimmed_line(&lines);
        if (!parse_instruction(text, 10, &line) && parse_instruction(text, 16, &line))
            return true;
    }
    return false;
}

unsigned asm_block_base(const struct asm_block *block, const struct perf_map_line *function)
{
    struct bytes name = function->name;
    if (!bytes_equal(bytes_slice(block->header, 0, name.size), name))
        return 0;
    struct bytes rest = bytes_from(block->header, name.size);
    if (!rest.size)
        return has_hex_offsets(block->lines) ? 16 : 10;
    struct bytes digits = bytes_from(rest, 1);
    uint64_t address = 0;
    bool has_address = rest.data[0] == ' ' && take_number(&digits, 16, &address) && !digits.size;
    return has_address && address == function->start ? 16 : 0;
}

bool asm_next_line(struct bytes *lines, unsigned base, struct asm_line *line)
{
    while (lines->size) {
        if (parse_instruction(take_trimmed_line(lines), base, line))
            return true;
    }
    return false;
}

uint64_t asm_block_size(const struct asm_block *block, unsigned base, uint64_t size)
{
    struct bytes lines = bytes_from(block->lines, line_start(block->lines, block->lines.size));
    struct asm_line last;
    return size + (asm_next_line(&lines, base, &last) && last.offset == size &&
                   bytes_start_with(last.mnemonic, "ret"));
}
