#include "code/dwarf/ranges.h"

#include "base/workers.h"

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

static void add_list(const struct collector *collector, uint64_t offset)
{
    const struct dwarf_unit *unit = collector->unit;
    if (!dwarf_may_read(unit->file, SECTION_RNGLISTS))
        return;
    struct cursor cursor = dwarf_cursor(unit->file, SECTION_RNGLISTS, offset);
    size_t left = cursor.left;
    code_address base = unit->details->bases.code, start = 0;
    bool is_live = true;
    for (uint8_t kind; (kind = cursor_u8(&cursor)) != DW_RLE_end_of_list;) {
        bool is_index = kind <= DW_RLE_startx_length;
        switch (kind) {
        case DW_RLE_base_addressx:
        case DW_RLE_base_address:
            base = read_address(unit, &cursor, is_index);
            // Offsets from a discarded function could reach into real code.
            is_live = dwarf_is_code(unit->file->context, base);
            break;
        case DW_RLE_startx_endx:
        case DW_RLE_start_end:
            start = read_address(unit, &cursor, is_index);
            add(collector, start, read_address(unit, &cursor, is_index));
            break;
        case DW_RLE_startx_length:
        case DW_RLE_start_length:
            start = read_address(unit, &cursor, is_index);
            add(collector, start, start + cursor_uleb128(&cursor));
            break;
        case DW_RLE_offset_pair:
            start = base + cursor_uleb128(&cursor);
            code_address end = base + cursor_uleb128(&cursor);
            if (is_live)
                add(collector, start, end);
            break;
        default: cursor_take(&cursor, UINT64_MAX);
        }
    }
    dwarf_count_read(unit->file, SECTION_RNGLISTS, left - cursor.left);
    if (cursor.overrun)
        dwarf_report_damage(unit->file, SECTION_RNGLISTS);
}

void dwarf_add_ranges(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                      struct range_table *table, uint32_t owner)
{
    struct collector collector = {unit, table, owner};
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

// .debug_aranges saves opening each unit. clang writes none, so it may cover only some.
static void add_listed_units(struct dwarf_file *file, struct range_table *table, bool *is_listed)
{
    for (struct cursor section = dwarf_cursor(file, SECTION_ARANGES, 0); section.left;) {
        size_t left = section.left;
        uint8_t offset_size = 0;
        struct cursor set = dwarf_take_unit(&section, &offset_size);
        cursor_u16(&set); // its version
        const struct dwarf_unit *unit = dwarf_unit_at(file, dwarf_read_fixed(&set, offset_size));
        size_t size = cursor_u8(&set), segment_size = cursor_u8(&set);
        if (!unit || size != unit->encoding.address_size || segment_size)
            continue;
        size_t header_size = left - section.left - set.left;
        cursor_take(&set, -header_size & (2 * size - 1)); // padding to a whole pair
        struct collector collector = {unit, table, unit - file->units};
        size_t count = table->count;
        while (set.left) {
            code_address start = dwarf_read_fixed(&set, size);
            add(&collector, start, start + dwarf_read_fixed(&set, size));
        }
        is_listed[collector.owner] |= table->count > count;
    }
}

struct unlisted_units {
    struct dwarf_file *file;
    const bool *is_listed;
    struct range_table *tables; // for each worker
};

enum {
    UNITS_PER_TASK = 128
};

static void add_unlisted_units(void *context, size_t task, unsigned worker)
{
    struct unlisted_units *work = context;
    size_t end = MINIMUM((task + 1) * UNITS_PER_TASK, work->file->unit_count);
    for (size_t i = task * UNITS_PER_TASK; i < end; i++) {
        struct dwarf_unit *unit = &work->file->units[i];
        if (!work->is_listed[i] && unit->type != DW_UT_partial)
            dwarf_add_ranges(unit, &dwarf_unit_open(unit)->root, &work->tables[worker], i);
    }
}

void dwarf_index_units(struct dwarf_file *file, unsigned jobs, struct range_table *table)
{
    dwarf_list_units(file);
    SCOPED_FREE bool *is_listed = allocate(file->unit_count, sizeof *is_listed);
    add_listed_units(file, table, is_listed);
    SCOPED_FREE struct range_table *tables = allocate(jobs, sizeof *tables);
    struct unlisted_units work = {file, is_listed, tables};
    workers_run(jobs, (file->unit_count + UNITS_PER_TASK - 1) / UNITS_PER_TASK, add_unlisted_units,
                &work);
    for (unsigned i = 0; i < jobs; i++) {
        vector_each(range, &tables[i])
            vector_push(table, *range);
        vector_deinit(&tables[i]);
    }
    // Each unit that has a copy of an inline function claims the one that the linker kept.
    range_table_finish(table, LOWEST_OWNER);
}
