// .eh_frame is a series of entries: a length, then zero for a CIE, or for an FDE the distance back
// to its CIE. An FDE goes on with its function's start and size, encoded as its CIE says.
#include "code/frame_ranges.h"

#include "base/sort.h"

#include <dwarf.h>

enum {
    FORMAT_MASK = 0x0f,
    BASE_MASK = 0xf0,
    TABLE_ROW_SIZE = 8 // a function's start and its FDE, each as 32 bits from the header's start
};

// Reads loaded bytes and knows their address.
struct reader {
    const struct elf_file *file;
    struct cursor cursor;
    code_address end;
};

static struct reader reader_at(const struct elf_file *file, code_address address)
{
    struct bytes bytes = elf_file_bytes_at(file, address);
    return (struct reader){file, cursor_over(bytes, file->swapped), address + bytes.size};
}

static code_address position(const struct reader *reader)
{
    return reader->end - reader->cursor.left;
}

static code_address wrapped(const struct elf_file *file, uint64_t address)
{
    return file->architecture.is_64_bit ? address : (uint32_t)address;
}

static uint64_t read_number(struct reader *reader, uint8_t encoding)
{
    struct cursor *cursor = &reader->cursor;
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr: return elf_file_read_word(reader->file, cursor);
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

// The encoding of addresses in the FDEs of the CIE at `address`; DW_EH_PE_omit if it is unknown.
static uint8_t address_encoding(const struct elf_file *file, code_address address)
{
    struct reader reader = reader_at(file, address);
    struct cursor *cursor = &reader.cursor;
    cursor_u64(cursor); // length and mark
    uint8_t version = cursor_u8(cursor);
    const char *augmentation = cursor_string(cursor);
    if (*augmentation != 'z')
        return *augmentation || cursor->overrun ? DW_EH_PE_omit : DW_EH_PE_absptr;
    cursor_uleb128(cursor);                                    // code alignment
    cursor_uleb128(cursor);                                    // data alignment
    version == 1 ? cursor_u8(cursor) : cursor_uleb128(cursor); // return address column
    cursor_uleb128(cursor);                                    // size of what the letters add
    for (const char *letter = augmentation + 1; *letter && !cursor->overrun; letter++) {
        if (*letter == 'R')
            return cursor_u8(cursor);
        if (*letter == 'L')
            cursor_u8(cursor);
        else if (*letter == 'P')
            read_number(&reader, cursor_u8(cursor));
    }
    return cursor->overrun ? DW_EH_PE_omit : DW_EH_PE_absptr;
}

static bool read_range(const struct elf_file *file, code_address entry, struct symbol *range)
{
    struct reader reader = reader_at(file, entry + sizeof(uint32_t));
    code_address pointer = position(&reader);
    uint32_t distance = cursor_u32(&reader.cursor);
    uint8_t encoding = distance ? address_encoding(file, pointer - distance) : DW_EH_PE_omit;
    uint8_t base = encoding & BASE_MASK;
    if (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel)
        return false;
    code_address start = base == DW_EH_PE_pcrel ? position(&reader) : 0;
    start = wrapped(file, start + read_number(&reader, encoding));
    *range = (struct symbol){start, read_number(&reader, encoding), NULL};
    return !reader.cursor.overrun && range->size && range->size <= UINT64_MAX - start;
}

static struct bytes read_table(const struct elf_file *file)
{
    if (!file->eh_frame_header.size)
        return (struct bytes){0};
    struct reader reader = reader_at(file, file->eh_frame_header.address);
    struct cursor *cursor = &reader.cursor;
    uint8_t version = cursor_u8(cursor), pointer_encoding = cursor_u8(cursor);
    uint8_t count_encoding = cursor_u8(cursor), table_encoding = cursor_u8(cursor);
    read_number(&reader, pointer_encoding);
    struct bytes table =
        cursor_take_array(cursor, read_number(&reader, count_encoding), TABLE_ROW_SIZE);
    bool is_usable = version == 1 && table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4);
    return is_usable && !cursor->overrun ? table : (struct bytes){0};
}

void frame_ranges_init(struct frame_ranges *ranges, const struct elf_file *file)
{
    *ranges = (struct frame_ranges){file, read_table(file)};
    const struct elf_section *section = elf_file_section(file, ".eh_frame");
    if (ranges->table.size || !section || !(section->flags & SHF_ALLOC))
        return;
    for (struct cursor cursor = cursor_over(section->bytes, file->swapped); cursor.left;) {
        code_address entry = section->address + (section->bytes.size - cursor.left);
        struct symbol range;
        if (cursor_take(&cursor, cursor_u32(&cursor)).size && read_range(file, entry, &range))
            vector_push(&ranges->list, range);
    }
    symbol_list_finish(&ranges->list);
}

void frame_ranges_deinit(struct frame_ranges *ranges)
{
    symbol_list_deinit(&ranges->list);
}

static code_address table_cell(const struct frame_ranges *ranges, size_t row, size_t column)
{
    const struct elf_file *file = ranges->file;
    const uint8_t *cell = ranges->table.data + row * TABLE_ROW_SIZE + column * sizeof(int32_t);
    return wrapped(file, file->eh_frame_header.address + (int32_t)load_u32(cell, file->swapped));
}

static size_t rows_up_to(const struct frame_ranges *ranges, code_address address)
{
    size_t low = 0, high = ranges->table.size / TABLE_ROW_SIZE;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table_cell(ranges, middle, 0) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool frame_ranges_find(const struct frame_ranges *ranges, code_address address,
                       struct symbol *symbol)
{
    size_t rows = rows_up_to(ranges, address);
    if (!rows)
        return symbol_list_find(&ranges->list, address, symbol);
    return read_range(ranges->file, table_cell(ranges, rows - 1, 1), symbol) &&
           address - symbol->start < symbol->size;
}

code_address frame_ranges_next_start(const struct frame_ranges *ranges, code_address address)
{
    size_t row = rows_up_to(ranges, address);
    if (row < ranges->table.size / TABLE_ROW_SIZE)
        return table_cell(ranges, row, 0);
    size_t index = count_up_to(ranges->list.items, ranges->list.count, start, address);
    return index < ranges->list.count ? ranges->list.items[index].start : UINT64_MAX;
}
