#include "code/dwarf/form.h"

#include <dwarf.h>

#define LENGTH_OF_64_BIT_UNIT UINT32_MAX

static struct dwarf_form fixed(enum value_kind kind, uint8_t size)
{
    return (struct dwarf_form){.kind = kind, .storage = STORED_FIXED, .size = size};
}

static struct dwarf_form leb128(enum value_kind kind)
{
    return (struct dwarf_form){kind, STORED_UNSIGNED};
}

static struct dwarf_form block(uint8_t length_size)
{
    return (struct dwarf_form){.kind = VALUE_NONE, .storage = STORED_BLOCK, .size = length_size};
}

struct dwarf_form dwarf_form_of(uint64_t form, struct dwarf_encoding encoding)
{
    uint8_t offset = encoding.offset_size;
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const: return fixed(VALUE_NUMBER, 0);
    case DW_FORM_flag:
    case DW_FORM_data1: return fixed(VALUE_NUMBER, 1);
    case DW_FORM_data2: return fixed(VALUE_NUMBER, 2);
    case DW_FORM_data4: return fixed(VALUE_NUMBER, 4);
    case DW_FORM_data8: return fixed(VALUE_NUMBER, 8);
    case DW_FORM_data16: return fixed(VALUE_BYTES, 16);
    case DW_FORM_udata: return leb128(VALUE_NUMBER);
    case DW_FORM_sdata: return (struct dwarf_form){VALUE_NUMBER, STORED_SIGNED};
    case DW_FORM_sec_offset: return fixed(VALUE_NUMBER, offset);
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx: return leb128(VALUE_LIST_INDEX);

    case DW_FORM_addr: return fixed(VALUE_ADDRESS, encoding.address_size);
    case DW_FORM_GNU_addr_index:
    case DW_FORM_addrx: return leb128(VALUE_ADDRESS_INDEX);
    case DW_FORM_addrx1 ... DW_FORM_addrx4:
        return fixed(VALUE_ADDRESS_INDEX, form - DW_FORM_addrx1 + 1);

    case DW_FORM_string: return (struct dwarf_form){VALUE_STRING, STORED_STRING};
    case DW_FORM_strp: return fixed(VALUE_STRING_OFFSET, offset);
    case DW_FORM_line_strp: return fixed(VALUE_LINE_STRING_OFFSET, offset);
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_strp_sup: return fixed(VALUE_SHARED_STRING_OFFSET, offset);
    case DW_FORM_GNU_str_index:
    case DW_FORM_strx: return leb128(VALUE_STRING_INDEX);
    case DW_FORM_strx1 ... DW_FORM_strx4:
        return fixed(VALUE_STRING_INDEX, form - DW_FORM_strx1 + 1);

    case DW_FORM_ref1 ... DW_FORM_ref8:
        return fixed(VALUE_UNIT_REFERENCE, 1 << (form - DW_FORM_ref1));
    case DW_FORM_ref_udata: return leb128(VALUE_UNIT_REFERENCE);
    case DW_FORM_ref_addr:
        return fixed(VALUE_FILE_REFERENCE, encoding.version < 3 ? encoding.address_size : offset);
    case DW_FORM_GNU_ref_alt: return fixed(VALUE_SHARED_REFERENCE, offset);
    case DW_FORM_ref_sup4: return fixed(VALUE_SHARED_REFERENCE, 4);
    case DW_FORM_ref_sup8: return fixed(VALUE_SHARED_REFERENCE, 8);
    case DW_FORM_ref_sig8: return fixed(VALUE_NONE, 8);

    case DW_FORM_block1: return block(1);
    case DW_FORM_block2: return block(2);
    case DW_FORM_block4: return block(4);
    case DW_FORM_block:
    case DW_FORM_exprloc: return block(0);
    case DW_FORM_indirect: return (struct dwarf_form){VALUE_NONE, STORED_INDIRECT};
    default: return (struct dwarf_form){0};
    }
}

uint64_t dwarf_read_fixed(struct cursor *cursor, size_t size)
{
    switch (size) {
    case 1: return cursor_u8(cursor);
    case 4: return cursor_u32(cursor);
    case 8: return cursor_u64(cursor);
    default: break;
    }
    struct bytes field = cursor_take(cursor, size);
    bool is_big_endian = cursor->swapped != HOST_IS_BIG_ENDIAN;
    uint64_t value = 0;
    for (size_t i = 0; i < field.size; i++)
        value = value << 8 | field.data[is_big_endian ? i : field.size - 1 - i];
    return value;
}

struct dwarf_value dwarf_read_value(struct cursor *cursor, struct dwarf_form form,
                                    struct dwarf_encoding encoding)
{
    if (UNLIKELY(form.storage == STORED_INDIRECT))
        form = dwarf_form_of(cursor_uleb128(cursor), encoding);
    struct dwarf_value value = {.kind = form.kind};
    switch (form.storage) {
    case STORED_FIXED:
        if (form.kind == VALUE_BYTES)
            value.bytes = cursor_take(cursor, form.size).data;
        else
            value.number = dwarf_read_fixed(cursor, form.size);
        break;
    case STORED_UNSIGNED: value.number = cursor_uleb128(cursor); break;
    case STORED_SIGNED: value.number = cursor_sleb128(cursor); break;
    case STORED_STRING: value.string = cursor_string(cursor); break;
    case STORED_BLOCK:
        cursor_take(cursor,
                    form.size ? dwarf_read_fixed(cursor, form.size) : cursor_uleb128(cursor));
        break;
    default: cursor_take(cursor, UINT64_MAX);
    }
    return value;
}

uint64_t dwarf_read_length(struct cursor *section, uint8_t *offset_size)
{
    uint64_t length = cursor_u32(section);
    *offset_size = length == LENGTH_OF_64_BIT_UNIT ? 8 : 4;
    return length == LENGTH_OF_64_BIT_UNIT ? cursor_u64(section) : length;
}

struct cursor dwarf_take_unit(struct cursor *section, uint8_t *offset_size)
{
    uint64_t length = dwarf_read_length(section, offset_size);
    return cursor_over(cursor_take(section, length), section->swapped);
}
