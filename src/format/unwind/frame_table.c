#include "format/unwind/frame_table.h"

#include <dwarf.h>

enum {
    FORMAT_MASK = 0x0f,
    BASE_MASK = 0xf0,
    INDEX_ROW_SIZE = 8 // a function's start and its FDE, each as 32 bits from the header's start
};

// The length that says that the real one follows, and that offsets too have 64 bits.
#define LONG_FORMAT UINT32_MAX

static uint64_t wrapped(const struct frame_section *section, uint64_t address)
{
    return section->is_64_bit ? address : (uint32_t)address;
}

static uint64_t read_number(const struct frame_section *section, struct cursor *cursor,
                            uint8_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr: return cursor_word(cursor, section->is_64_bit);
    case DW_EH_PE_uleb128: return cursor_uleb128(cursor);
    case DW_EH_PE_udata2: return cursor_u16(cursor);
    case DW_EH_PE_sdata2: return (int16_t)cursor_u16(cursor);
    case DW_EH_PE_udata4: return cursor_u32(cursor);
    case DW_EH_PE_sdata4: return (int32_t)cursor_u32(cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8: return cursor_u64(cursor);
    default: cursor->overrun = true; return 0;
    }
}

static code_address read_address(const struct frame_section *section, struct cursor *cursor,
                                 uint8_t encoding)
{
    uint8_t base = encoding & BASE_MASK;
    cursor->overrun |= base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel;
    if (cursor->overrun)
        return 0;
    code_address here = section->address + (cursor->at - section->bytes.data);
    return wrapped(section,
                   (base == DW_EH_PE_pcrel ? here : 0) + read_number(section, cursor, encoding));
}

// What both kinds of entry begin with.
struct heading {
    struct cursor body;
    uint64_t offset, end;
    bool is_common;
    uint64_t common; // where the CIE of an FDE is
};

static struct heading read_heading(const struct frame_section *section, uint64_t offset)
{
    struct cursor cursor = cursor_over(bytes_from(section->bytes, offset), section->swapped);
    uint64_t length = cursor_u32(&cursor);
    bool is_long = length == LONG_FORMAT;
    length = is_long ? cursor_u64(&cursor) : length;
    uint64_t start = section->bytes.size - cursor.left;
    struct cursor body = cursor_over(cursor_take(&cursor, length), section->swapped);
    struct heading heading = {.offset = offset, .end = section->bytes.size - cursor.left};
    if (section->is_debug_frame) {
        heading.common = cursor_word(&body, is_long);
        heading.is_common = heading.common == (is_long ? UINT64_MAX : UINT32_MAX);
    } else {
        uint32_t distance = cursor_u32(&body);
        heading.common = start - distance;
        heading.is_common = distance == 0;
    }
    heading.body = body;
    return heading;
}

// What a CIE says of how its FDEs are written.
struct dialect {
    uint8_t address_encoding;
    bool has_extras;
};

// Each letter after the 'z' of an augmentation adds a field to the extras.
static bool read_extras(const struct frame_section *section, const char *letters,
                        struct cursor extras, struct frame_entry *entry, struct dialect *dialect)
{
    for (; *letters && !extras.overrun; letters++) {
        if (*letters == 'R')
            dialect->address_encoding = cursor_u8(&extras);
        else if (*letters == 'L')
            cursor_u8(&extras);
        else if (*letters == 'P')
            read_number(section, &extras, cursor_u8(&extras));
        else if (*letters == 'S')
            entry->is_signal_frame = true;
    }
    return !extras.overrun;
}

static bool read_common(const struct frame_section *section, uint64_t offset,
                        struct frame_entry *entry, struct dialect *dialect)
{
    struct heading heading = read_heading(section, offset);
    struct cursor *body = &heading.body;
    uint8_t version = cursor_u8(body);
    const char *augmentation = cursor_string(body);
    if (version >= 4)
        cursor_u16(body); // the sizes of addresses and segments
    *entry = (struct frame_entry){.code_alignment = cursor_uleb128(body)};
    entry->data_alignment = cursor_sleb128(body);
    entry->return_register = version == 1 ? cursor_u8(body) : cursor_uleb128(body);
    *dialect = (struct dialect){DW_EH_PE_absptr, *augmentation == 'z'};
    struct bytes extras = cursor_take(body, dialect->has_extras ? cursor_uleb128(body) : 0);
    entry->common_program = cursor_rest(body);
    return heading.is_common && !body->overrun &&
           read_extras(section, augmentation + dialect->has_extras,
                       cursor_over(extras, section->swapped), entry, dialect);
}

static bool read_entry(const struct frame_section *section, struct heading heading,
                       struct frame_entry *entry)
{
    struct cursor *body = &heading.body;
    struct dialect dialect;
    if (body->overrun || heading.is_common ||
        !read_common(section, heading.common, entry, &dialect))
        return false;
    entry->offset = heading.offset;
    entry->start = read_address(section, body, dialect.address_encoding);
    entry->size = read_number(section, body, dialect.address_encoding);
    cursor_take(body, dialect.has_extras ? cursor_uleb128(body) : 0);
    entry->program = cursor_rest(body);
    return !body->overrun && entry->size && entry->size <= UINT64_MAX - entry->start;
}

void frame_table_init(struct frame_table *table, struct frame_section section)
{
    *table = (struct frame_table){section};
    for (uint64_t offset = 0; offset < MINIMUM(section.bytes.size, UINT32_MAX);) {
        struct heading heading = read_heading(&section, offset);
        struct frame_entry entry;
        // Linkers leave the entries of discarded functions in .debug_frame, at address zero.
        if (read_entry(&section, heading, &entry) && (entry.start || !section.is_debug_frame))
            vector_push(&table->entries, (struct sort_item){entry.start, offset});
        offset = heading.end;
    }
    sort_by_key(table->entries.items, table->entries.count);
}

bool frame_table_init_indexed(struct frame_table *table, struct frame_section header)
{
    struct cursor cursor = cursor_over(header.bytes, header.swapped);
    uint8_t version = cursor_u8(&cursor), pointer_encoding = cursor_u8(&cursor);
    uint8_t count_encoding = cursor_u8(&cursor), row_encoding = cursor_u8(&cursor);
    code_address section = read_address(&header, &cursor, pointer_encoding);
    struct bytes index =
        cursor_take_array(&cursor, read_number(&header, &cursor, count_encoding), INDEX_ROW_SIZE);
    if (version != 1 || row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) || cursor.overrun ||
        !index.size)
        return false;
    *table = (struct frame_table){.section = header, .index = index, .index_base = header.address};
    table->section.address = section;
    return true;
}

void frame_table_deinit(struct frame_table *table)
{
    vector_deinit(&table->entries);
}

static size_t row_count(const struct frame_table *table)
{
    return table->index.size ? table->index.size / INDEX_ROW_SIZE : table->entries.count;
}

static code_address index_cell(const struct frame_table *table, size_t row, size_t column)
{
    const uint8_t *cell = table->index.data + row * INDEX_ROW_SIZE + column * sizeof(int32_t);
    return wrapped(&table->section,
                   table->index_base + (int32_t)load_u32(cell, table->section.swapped));
}

static ALWAYS_INLINE code_address start_in_row(const struct frame_table *table, size_t row)
{
    return table->index.size ? index_cell(table, row, 0) : table->entries.items[row].key;
}

// Which half comes next cannot be predicted, so this takes no branch on that, and fetches both.
static size_t rows_up_to(const struct frame_table *table, code_address address)
{
    size_t low = 0, count = row_count(table);
    for (; count > 1; count -= count / 2) {
        size_t middle = low + count / 2;
        if (table->index.size) {
            __builtin_prefetch(table->index.data + (low + count / 4) * INDEX_ROW_SIZE);
            __builtin_prefetch(table->index.data + (middle + count / 4) * INDEX_ROW_SIZE);
        }
        low += (count / 2) & -(size_t)(start_in_row(table, middle) <= address);
    }
    return low + (count && start_in_row(table, low) <= address);
}

bool frame_table_find(const struct frame_table *table, code_address address,
                      struct frame_entry *entry)
{
    size_t rows = rows_up_to(table, address);
    if (!rows)
        return false;
    const struct frame_section *section = &table->section;
    uint64_t offset = table->index.size ? index_cell(table, rows - 1, 1) - section->address
                                        : table->entries.items[rows - 1].index;
    return read_entry(section, read_heading(section, offset), entry) &&
           address - entry->start < entry->size;
}

// Entries link only forwards, so this looks back for a length that leads here.
bool frame_table_find_previous(const struct frame_table *table, const struct frame_entry *entry,
                               struct frame_entry *previous)
{
    enum {
        LENGTH_SIZE = 4,
        LONGEST_SOUGHT = 16 << 10
    };
    const struct frame_section *section = &table->section;
    for (uint64_t size = LENGTH_SIZE; size <= MINIMUM(entry->offset, LONGEST_SOUGHT);
         size += LENGTH_SIZE) {
        uint64_t offset = entry->offset - size;
        if (load_u32(section->bytes.data + offset, section->swapped) == size - LENGTH_SIZE &&
            read_entry(section, read_heading(section, offset), previous) &&
            frame_table_find(table, previous->start, previous) && previous->offset == offset)
            return true;
    }
    return false;
}

bool frame_entry_begins_framed(const struct frame_entry *entry)
{
    uint8_t first = entry->program.size ? entry->program.data[0] : DW_CFA_nop;
    return first == DW_CFA_def_cfa || first == DW_CFA_def_cfa_offset ||
           first == DW_CFA_def_cfa_expression;
}

code_address frame_table_next_start(const struct frame_table *table, code_address address)
{
    size_t row = rows_up_to(table, address);
    return row < row_count(table) ? start_in_row(table, row) : UINT64_MAX;
}
