#include "code/dwarf/ranges.h"

#include <dwarf.h>

struct collector {
    const struct dwarf_unit *unit;
    struct range_table *table;
    uint32_t owner;
};

static void add(const struct collector *collector, code_address start, code_address end)
{
    if (dwarf_is_code(collector->unit->file->context, start))
        range_table_add(collector->table, start, end, collector->owner);
}

// Before DWARF 5: pairs of addresses, of which a first with all bits set changes the base.
static void add_pairs(const struct collector *collector, uint64_t offset)
{
    const struct dwarf_unit *unit = collector->unit;
    struct dwarf_file *file = unit->skeleton ? unit->skeleton->file : unit->file;
    offset += unit->skeleton ? unit->details->bases.split_ranges : 0;
    if (!dwarf_may_read(file, SECTION_RANGES))
        return;
    struct cursor cursor = dwarf_cursor(file, SECTION_RANGES, offset);
    size_t size = unit->encoding.address_size, left = cursor.left;
    bool is_live = true;
    for (code_address base = unit->details->bases.code;;) {
        uint64_t start = dwarf_read_fixed(&cursor, size), end = dwarf_read_fixed(&cursor, size);
        if (!start && !end)
            break;
        if (start == (size == 4 ? UINT32_MAX : UINT64_MAX)) {
            base = end;
            is_live = dwarf_is_code(file->context, base);
        } else if (is_live) {
            add(collector, base + start, base + end);
        }
    }
    dwarf_count_read(file, SECTION_RANGES, left - cursor.left);
    if (cursor.overrun)
        dwarf_report_damage(file, SECTION_RANGES);
}

static code_address read_address(const struct dwarf_unit *unit, struct cursor *cursor,
                                 bool is_index)
{
    if (!is_index)
        return dwarf_read_fixed(cursor, unit->encoding.address_size);
    return dwarf_address(unit, (struct dwarf_value){{cursor_uleb128(cursor)}, VALUE_ADDRESS_INDEX});
}

// What an entry's offsets count from. Those from a discarded function could reach into real code.
struct list_base {
    code_address address;
    bool is_live;
};

// Gives false at the list's end.
static bool add_list_entry(const struct collector *collector, struct cursor *cursor,
                           struct list_base *base)
{
    const struct dwarf_unit *unit = collector->unit;
    uint8_t kind = cursor_u8(cursor);
    bool is_index = kind <= DW_RLE_startx_length;
    code_address start = 0;
    switch (kind) {
    case DW_RLE_end_of_list: return false;
    case DW_RLE_base_addressx:
    case DW_RLE_base_address:
        start = read_address(unit, cursor, is_index);
        *base = (struct list_base){start, dwarf_is_code(unit->file->context, start)};
        break;
    case DW_RLE_startx_endx:
    case DW_RLE_start_end:
        start = read_address(unit, cursor, is_index);
        add(collector, start, read_address(unit, cursor, is_index));
        break;
    case DW_RLE_startx_length:
    case DW_RLE_start_length:
        start = read_address(unit, cursor, is_index);
        add(collector, start, start + cursor_uleb128(cursor));
        break;
    case DW_RLE_offset_pair:
        start = base->address + cursor_uleb128(cursor);
        code_address end = base->address + cursor_uleb128(cursor);
        if (base->is_live)
            add(collector, start, end);
        break;
    default: cursor_take(cursor, UINT64_MAX);
    }
    return !cursor->overrun;
}

static void add_list(const struct collector *collector, uint64_t offset)
{
    enum {
        MAX_ENTRY_SIZE = 21 // its kind and two LEB128 numbers
    };
    struct dwarf_file *file = collector->unit->file;
    struct list_base base = {collector->unit->details->bases.code, true};
    size_t size = 0;
    for (bool goes_on = dwarf_may_read(file, SECTION_RNGLISTS); goes_on;) {
        struct cursor cursor =
            dwarf_part_cursor(file, SECTION_RNGLISTS, offset + size, MAX_ENTRY_SIZE);
        size_t left = cursor.left;
        goes_on = add_list_entry(collector, &cursor, &base);
        size += left - cursor.left;
        if (cursor.overrun)
            dwarf_report_damage(file, SECTION_RNGLISTS);
    }
    dwarf_count_read(file, SECTION_RNGLISTS, size);
}

void dwarf_add_ranges(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                      struct range_table *table, uint32_t owner)
{
    struct collector collector = {.unit = unit, .table = table, .owner = owner};
    struct dwarf_value list = dwarf_get(entry, AT_RANGES), high = dwarf_get(entry, AT_HIGH_PC);
    if (dwarf_has(entry, AT_LOW_PC) && high.kind) {
        code_address start = dwarf_address(unit, dwarf_get(entry, AT_LOW_PC));
        add(&collector, start,
            high.kind == VALUE_NUMBER ? start + high.number : dwarf_address(unit, high));
    } else if (list.kind == VALUE_LIST_INDEX) {
        uint64_t base = unit->details->bases.range_lists;
        add_list(&collector,
                 saturating_add(base, dwarf_offset_at(unit, SECTION_RNGLISTS, base, list.number)));
    } else if (list.kind && unit->encoding.version >= 5) {
        add_list(&collector, unit->range_lists_part + list.number);
    } else if (list.kind) {
        add_pairs(&collector, list.number);
    }
}
