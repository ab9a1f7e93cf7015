#include "code/dwarf/unit.h"

#include "base/sort.h"

#include <dwarf.h>

enum {
    MAX_HEADER_SIZE = 40,
    USUAL_STRING_SIZE = 4 << 10 // or less
};

bool dwarf_unit_init(struct dwarf_unit *unit, struct dwarf_file *file, uint64_t offset)
{
    struct dwarf_encoding *encoding = &unit->encoding;
    unit->file = file;
    unit->offset = offset;
    unit->size = dwarf_unit_size(file, SECTION_INFO, offset);
    size_t most = MINIMUM(unit->size, MAX_HEADER_SIZE);
    struct cursor header = dwarf_part_cursor(file, SECTION_INFO, offset, most);
    dwarf_read_length(&header, &encoding->offset_size);
    encoding->version = cursor_u16(&header);
    unit->type = encoding->version >= 5 ? cursor_u8(&header) : DW_UT_compile;
    if (encoding->version >= 5)
        encoding->address_size = cursor_u8(&header);
    unit->abbreviations_offset = dwarf_read_fixed(&header, encoding->offset_size);
    if (encoding->version < 5)
        encoding->address_size = cursor_u8(&header);
    if (unit->type == DW_UT_skeleton || unit->type == DW_UT_split_compile)
        unit->split_id = cursor_u64(&header);
    else if (unit->type == DW_UT_type || unit->type == DW_UT_split_type)
        cursor_take(&header, sizeof(uint64_t) + encoding->offset_size);
    unit->header_size = most - header.left;
    return !header.overrun && encoding->version >= 2 && encoding->version <= 5 &&
           (encoding->address_size == 4 || encoding->address_size == 8);
}

void dwarf_unit_deinit(struct dwarf_unit *unit)
{
    free(unit->details);
    free(unit->nesting.items);
}

static void list_next_unit(struct dwarf_file *file)
{
    struct dwarf_unit unit = {.number = file->units.count};
    if (!dwarf_unit_init(&unit, file, file->listed_size)) {
        dwarf_report_damage(file, SECTION_INFO);
    } else if (unit.type != DW_UT_type) {
        struct dwarf_unit *kept = memcpy(allocate(1, sizeof unit), &unit, sizeof unit);
        vector_push(&file->units, (struct listed_unit){unit.offset, kept});
    }
    file->listed_size = unit.size ? unit.offset + unit.size : UINT64_MAX;
}

static bool holds(const struct dwarf_unit *unit, uint64_t offset)
{
    return offset - unit->offset < unit->size;
}

struct dwarf_unit *dwarf_unit_at(struct dwarf_file *file, uint64_t offset)
{
    if (offset >= dwarf_section_size(file, SECTION_INFO))
        return NULL;
    // Waiting for that with the lock would hold up those who want an earlier unit.
    dwarf_section_part(file, SECTION_INFO, offset, MAX_HEADER_SIZE);
    pthread_mutex_lock(&file->units_lock);
    while (file->listed_size <= offset)
        list_next_unit(file);
    size_t before = count_up_to(file->units.items, file->units.count, offset, offset);
    struct dwarf_unit *unit = before ? file->units.items[before - 1].unit : NULL;
    pthread_mutex_unlock(&file->units_lock);
    return unit && holds(unit, offset) ? unit : NULL;
}

void dwarf_list_units(struct dwarf_file *file)
{
    dwarf_unit_at(file, dwarf_section_size(file, SECTION_INFO) - 1);
}

void dwarf_release_units(struct dwarf_file *file)
{
    for (; file; file = file->shared) {
        vector_each(listed, &file->units) {
            dwarf_unit_deinit(listed->unit);
            free(listed->unit);
        }
        vector_deinit(&file->units);
    }
}

static struct abbreviations_place abbreviations_place(const struct dwarf_unit *unit)
{
    return (struct abbreviations_place){unit->abbreviations_offset, unit->encoding};
}

static void read_root(const struct dwarf_unit *unit, struct dwarf_entry *root)
{
    struct cursor cursor = dwarf_unit_cursor(unit, unit->header_size), ahead = cursor;
    SCOPED(abbreviations_deinit) struct abbreviations own = {0};
    const struct abbreviations *table = dwarf_abbreviations_with(
        unit->file, abbreviations_place(unit), cursor_uleb128(&ahead), &own);
    const struct abbreviation *abbreviation = dwarf_begin_entry(table, &cursor);
    if (abbreviation)
        dwarf_read_entry(table, abbreviation, &cursor, root);
    if (cursor.overrun)
        dwarf_report_damage(unit->file, SECTION_INFO);
}

// A split unit states no bases. Its tables begin after their headers, which DWARF 4 lacks.
static struct unit_bases split_bases(const struct dwarf_unit *unit)
{
    enum {
        STRING_OFFSETS_HEADER = 4,
        RANGE_LISTS_HEADER = 8
    };
    struct unit_bases bases = dwarf_unit_open(unit->skeleton)->bases;
    uint64_t length_size = dwarf_length_size(unit->encoding.offset_size);
    bases.string_offsets = unit->string_offsets_part +
                           (unit->encoding.version >= 5 ? length_size + STRING_OFFSETS_HEADER : 0);
    bases.range_lists = unit->range_lists_part + length_size + RANGE_LISTS_HEADER;
    return bases;
}

struct unit_details *dwarf_unit_open(struct dwarf_unit *unit)
{
    if (!once_begin(&unit->once))
        return unit->details;
    struct unit_details *details = unit->details = allocate(1, sizeof *details);
    const struct dwarf_entry *root = &details->root;
    read_root(unit, &details->root);
    if (unit->skeleton) {
        details->bases = split_bases(unit);
    } else {
        details->bases =
            (struct unit_bases){.addresses = dwarf_get(root, AT_ADDR_BASE).number,
                                .string_offsets = dwarf_get(root, AT_STR_OFFSETS_BASE).number,
                                .range_lists = dwarf_get(root, AT_RNGLISTS_BASE).number,
                                .split_ranges = dwarf_get(root, AT_GNU_RANGES_BASE).number};
        details->bases.code = dwarf_address(unit, dwarf_get(root, AT_LOW_PC));
        struct dwarf_value lines = dwarf_get(root, AT_STMT_LIST);
        details->lines = dwarf_line_program(unit->file, lines.kind ? lines.number : NO_LINE_PROGRAM,
                                            dwarf_string(unit, dwarf_get(root, AT_COMP_DIR)));
    }
    once_end(&unit->once);
    return details;
}

const struct abbreviations *dwarf_unit_abbreviations(struct dwarf_unit *unit)
{
    struct unit_details *details = dwarf_unit_open(unit);
    if (!details->abbreviations)
        details->abbreviations = dwarf_abbreviations(unit->file, abbreviations_place(unit));
    return details->abbreviations;
}

struct line_program *dwarf_unit_lines(struct dwarf_unit *unit)
{
    return dwarf_unit_open(unit->skeleton ? unit->skeleton : unit)->lines;
}

uint64_t dwarf_unit_split_id(struct dwarf_unit *unit)
{
    return unit->encoding.version >= 5 ? unit->split_id
                                       : dwarf_get(&dwarf_unit_open(unit)->root, AT_DWO_ID).number;
}

static uint64_t table_item(struct dwarf_file *file, enum dwarf_section section, uint64_t base,
                           uint64_t index, size_t item_size)
{
    struct cursor cursor = dwarf_cursor(file, section, base);
    cursor_take_array(&cursor, index, item_size);
    uint64_t item = dwarf_read_fixed(&cursor, item_size);
    if (cursor.overrun)
        dwarf_report_damage(file, section);
    return cursor.overrun ? UINT64_MAX : item;
}

uint64_t dwarf_offset_at(const struct dwarf_unit *unit, enum dwarf_section section, uint64_t base,
                         uint64_t index)
{
    return table_item(unit->file, section, base, index, unit->encoding.offset_size);
}

code_address dwarf_address(const struct dwarf_unit *unit, struct dwarf_value value)
{
    if (value.kind != VALUE_ADDRESS_INDEX)
        return value.number;
    return table_item(unit->skeleton ? unit->skeleton->file : unit->file, SECTION_ADDR,
                      unit->details->bases.addresses, value.number, unit->encoding.address_size);
}

static const char *string_at(struct dwarf_file *file, enum dwarf_section section, uint64_t offset)
{
    if (!file)
        return NULL;
    struct bytes text = dwarf_section_part(file, section, offset, USUAL_STRING_SIZE);
    if (text.size && memchr(text.data, '\0', text.size))
        return (const char *)text.data;
    text = dwarf_section_part(file, section, offset, UINT64_MAX);
    if (text.size && memchr(text.data, '\0', text.size))
        return (const char *)text.data;
    dwarf_report_damage(file, section);
    return NULL;
}

const char *dwarf_file_string(struct dwarf_file *file, struct dwarf_value value)
{
    switch (value.kind) {
    case VALUE_STRING: return value.string;
    case VALUE_STRING_OFFSET: return string_at(file, SECTION_STR, value.number);
    case VALUE_LINE_STRING_OFFSET: return string_at(file, SECTION_LINE_STR, value.number);
    case VALUE_SHARED_STRING_OFFSET:
        return string_at(dwarf_shared_file(file), SECTION_STR, value.number);
    default: return NULL;
    }
}

const char *dwarf_string(const struct dwarf_unit *unit, struct dwarf_value value)
{
    if (value.kind != VALUE_STRING_INDEX)
        return dwarf_file_string(unit->file, value);
    uint64_t base = unit->details->bases.string_offsets;
    return string_at(unit->file, SECTION_STR,
                     dwarf_offset_at(unit, SECTION_STR_OFFSETS, base, value.number));
}

static struct dwarf_reference dwarf_follow(struct dwarf_unit *unit, struct dwarf_value value)
{
    if (value.kind == VALUE_UNIT_REFERENCE)
        return (struct dwarf_reference){unit, value.number};
    struct dwarf_unit *target = NULL;
    if (value.kind == VALUE_FILE_REFERENCE && !unit->skeleton)
        target = dwarf_unit_at(unit->file, value.number);
    else if (value.kind == VALUE_FILE_REFERENCE && holds(unit, value.number))
        target = unit;
    else if (value.kind == VALUE_SHARED_REFERENCE && dwarf_shared_file(unit->file))
        target = dwarf_unit_at(unit->file->shared, value.number);
    return (struct dwarf_reference){target, target ? value.number - target->offset : 0};
}

struct dwarf_reference dwarf_follow_to_declaration(struct dwarf_unit *unit,
                                                   const struct dwarf_entry *entry)
{
    enum attribute link =
        dwarf_has(entry, AT_ABSTRACT_ORIGIN) ? AT_ABSTRACT_ORIGIN : AT_SPECIFICATION;
    return dwarf_follow(unit, dwarf_get(entry, link));
}

uint32_t dwarf_read_at(struct dwarf_reference at, struct dwarf_entry *entry)
{
    const struct abbreviations *table = dwarf_unit_abbreviations(at.unit);
    struct cursor cursor = dwarf_unit_cursor(at.unit, at.offset);
    const struct abbreviation *abbreviation = dwarf_begin_entry(table, &cursor);
    entry->present = 0;
    if (abbreviation)
        dwarf_read_entry(table, abbreviation, &cursor, entry);
    if (!abbreviation || cursor.overrun)
        dwarf_report_damage(at.unit->file, SECTION_INFO);
    return abbreviation ? abbreviation->tag : 0;
}
