#include "code/dwarf/file.h"

#include "base/text.h"
#include "code/dwarf/form.h"
#include "code/dwarf/relocation.h"
#include "code/dwarf/tables.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

enum {
    // A section may inflate to so many times its size, and so many bytes more.
    MAX_RATIO = 256,
    SPARE_SIZE = 16 << 20,
    // A section may be read so many times over, and so many bytes more.
    MAX_READINGS = 16,
    SPARE_READING = 4 << 20
};

static const char *const section_names[] = {
    [SECTION_INFO] = "info",         [SECTION_ABBREV] = "abbrev",
    [SECTION_LINE] = "line",         [SECTION_STR] = "str",
    [SECTION_LINE_STR] = "line_str", [SECTION_STR_OFFSETS] = "str_offsets",
    [SECTION_ADDR] = "addr",         [SECTION_RANGES] = "ranges",
    [SECTION_RNGLISTS] = "rnglists", [SECTION_ARANGES] = "aranges",
    [SECTION_CU_INDEX] = "cu_index", [SECTION_FRAME] = "frame",
    [SECTION_LOC] = "loc",           [SECTION_LOCLISTS] = "loclists",
    [SECTION_TYPES] = "types"};

const char *dwarf_section_name(enum dwarf_section section)
{
    return section_names[section];
}

static bool is_named(const struct elf_section *section, const char *wanted, const char *suffix)
{
    const char *name = section->name;
    if (!text_starts_with(name, ".debug_") && !text_starts_with(name, ".zdebug_"))
        return false;
    name = strchr(name, '_') + 1;
    return text_starts_with(name, wanted) && text_equals(name + strlen(wanted), suffix);
}

struct dwarf_file *dwarf_file_create(struct dwarf_context *context, const struct elf_file *elf,
                                     enum dwarf_part part)
{
    struct dwarf_file *file = allocate(1, sizeof *file);
    file->context = context;
    file->elf = elf;
    file->tables = dwarf_tables_create();
    for (size_t i = 0; i < DWARF_SECTIONS; i++) {
        const char *suffix = part == DWARF_SPLIT && i != SECTION_CU_INDEX ? ".dwo" : "";
        // The last holds: before linking, each type may have a section ahead of the unit's.
        vector_each(section, &elf->sections)
            if (section->bytes.size && is_named(section, section_names[i], suffix))
                file->sections[i].stored = section;
    }
    return file;
}

struct dwarf_file *dwarf_file_adopt(struct dwarf_context *context, struct elf_file *elf,
                                    enum dwarf_part part)
{
    struct dwarf_file *file = elf ? dwarf_file_create(context, elf, part) : NULL;
    if (file)
        file->own_elf = elf;
    return file;
}

void dwarf_file_destroy(struct dwarf_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < DWARF_SECTIONS; i++) {
        inflation_destroy(file->sections[i].inflation);
        free(file->sections[i].relocated);
    }
    dwarf_tables_destroy(file->tables);
    dwarf_file_destroy(file->shared);
    elf_file_close(file->own_elf);
    free(file);
}

void dwarf_report_damage(struct dwarf_file *file, enum dwarf_section section)
{
    if (atomic_exchange(&file->sections[section].is_damaged, true))
        return;
    dwarf_report(file->context, NOTE_DAMAGED_DEBUG_INFO,
                 "%s: .debug_%s is damaged or of an unknown kind, so lines or inlined calls are "
                 "missing or wrong; rebuild or reinstall the file",
                 file->elf->path, section_names[section]);
}

bool dwarf_may_read(struct dwarf_file *file, enum dwarf_section section)
{
    uint64_t most = MAX_READINGS * (uint64_t)dwarf_section_size(file, section) + SPARE_READING;
    if (file->sections[section].bytes_read <= most)
        return true;
    dwarf_report_damage(file, section);
    return false;
}

void dwarf_count_read(struct dwarf_file *file, enum dwarf_section section, size_t size)
{
    file->sections[section].bytes_read += size;
}

size_t dwarf_compressed_size(const struct dwarf_file *file, enum dwarf_section section)
{
    const struct elf_section *stored = file->sections[section].stored;
    return stored && (stored->flags & SHF_COMPRESSED || text_starts_with(stored->name, ".z"))
               ? stored->bytes.size
               : 0;
}

struct compressed {
    uint32_t method; // an ELFCOMPRESS_ value
    uint64_t size;   // once inflated
    struct bytes stream;
};

static struct compressed read_compression(const struct elf_file *elf,
                                          const struct elf_section *stored)
{
    struct compressed compressed = {0};
    struct cursor cursor = cursor_over(stored->bytes, elf->swapped);
    if (stored->flags & SHF_COMPRESSED) {
        compressed.method = cursor_u32(&cursor);
        cursor_take(&cursor, elf->architecture.is_64_bit ? sizeof(Elf64_Word) : 0);
        compressed.size = elf_file_read_word(elf, &cursor);
        elf_file_read_word(elf, &cursor);
    } else if (bytes_start_with(cursor_take(&cursor, strlen("ZLIB")), "ZLIB")) {
        cursor.swapped = !HOST_IS_BIG_ENDIAN;
        compressed = (struct compressed){ELFCOMPRESS_ZLIB, cursor_u64(&cursor)};
    }
    compressed.stream = cursor_rest(&cursor);
    return compressed;
}

static struct inflation *begin_inflating(struct compressed compressed)
{
    if (compressed.size > MAX_RATIO * (uint64_t)compressed.stream.size + SPARE_SIZE ||
        (compressed.method != ELFCOMPRESS_ZLIB && compressed.method != ELFCOMPRESS_ZSTD))
        return NULL;
    return inflation_create(compressed.method == ELFCOMPRESS_ZLIB ? COMPRESSION_ZLIB
                                                                  : COMPRESSION_ZSTD,
                            compressed.stream, compressed.size);
}

static bool relocate(const struct elf_file *elf, struct dwarf_content *content)
{
    const struct elf_section *relocations = dwarf_relocations_of(elf, content->stored);
    if (!relocations)
        return true;
    struct inflation *inflation = content->inflation;
    size_t size = content->bytes.size;
    if (inflation) {
        while (!inflation->is_over)
            inflation_try_piece(inflation);
        return inflation->ready == size && dwarf_relocate(elf, relocations, inflation->room, size);
    }
    content->relocated = memcpy(reallocate(NULL, size, 1), content->bytes.data, size);
    content->bytes.data = content->relocated;
    return dwarf_relocate(elf, relocations, content->relocated, size);
}

static bool load(struct dwarf_file *file, enum dwarf_section section)
{
    struct dwarf_content *content = &file->sections[section];
    content->bytes = content->stored->bytes;
    if (dwarf_compressed_size(file, section)) {
        content->inflation = begin_inflating(read_compression(file->elf, content->stored));
        if (!content->inflation)
            return false;
        content->bytes = (struct bytes){content->inflation->room, content->inflation->size};
    }
    return relocate(file->elf, content);
}

// Reports nothing, since how far threads read ahead is a matter of chance.
static struct dwarf_content *open_section(struct dwarf_file *file, enum dwarf_section section)
{
    struct dwarf_content *content = &file->sections[section];
    if (once_begin(&content->once)) {
        if (content->stored && !load(file, section))
            content->bytes = (struct bytes){0};
        once_end(&content->once);
    }
    return content;
}

size_t dwarf_section_size(struct dwarf_file *file, enum dwarf_section section)
{
    const struct dwarf_content *content = open_section(file, section);
    if (content->stored && !content->bytes.size)
        dwarf_report_damage(file, section);
    return content->bytes.size;
}

// Whoever waits for a unit will need these next.
static bool inflate_some_companion(struct dwarf_file *file)
{
    static const struct {
        enum dwarf_section section;
        enum debug_detail needed_from;
    } companions[] = {{SECTION_ABBREV},
                      {SECTION_LINE},
                      {SECTION_RNGLISTS},
                      {SECTION_RANGES},
                      {SECTION_ADDR},
                      {SECTION_STR_OFFSETS},
                      {SECTION_STR, DEBUG_NAMES},
                      {SECTION_LOCLISTS, DEBUG_VARIABLES},
                      {SECTION_LOC, DEBUG_VARIABLES}};
    for (size_t i = 0;
         i < ARRAY_LENGTH(companions) && companions[i].needed_from <= file->context->detail; i++) {
        struct inflation *inflation = open_section(file, companions[i].section)->inflation;
        if (inflation && inflation_try_piece(inflation))
            return true;
    }
    return false;
}

static bool inflate_up_to(struct dwarf_file *file, enum dwarf_section section, size_t end)
{
    struct inflation *inflation = file->sections[section].inflation;
    while (inflation->ready < end && !inflation->is_over) {
        if (!inflation_try_piece(inflation) && !inflation_prepare_room(inflation) &&
            !(section == SECTION_INFO && inflate_some_companion(file)))
            inflation_wait(inflation);
    }
    return inflation->ready >= end;
}

struct bytes dwarf_section_part(struct dwarf_file *file, enum dwarf_section section,
                                uint64_t offset, uint64_t size)
{
    if (offset >= dwarf_section_size(file, section))
        return (struct bytes){0};
    const struct dwarf_content *content = &file->sections[section];
    struct bytes part = bytes_slice(content->bytes, offset, size);
    if (!content->inflation || inflate_up_to(file, section, offset + part.size))
        return part;
    dwarf_report_damage(file, section);
    return (struct bytes){0};
}

uint64_t dwarf_unit_size(struct dwarf_file *file, enum dwarf_section section, uint64_t offset)
{
    uint8_t offset_size = 0;
    struct cursor start = dwarf_part_cursor(file, section, offset, dwarf_length_size(8));
    uint64_t size = dwarf_read_length(&start, &offset_size);
    size = saturating_add(size, dwarf_length_size(offset_size));
    return start.overrun || size > dwarf_section_size(file, section) - offset ? 0 : size;
}

void dwarf_read_ahead(struct dwarf_file *file, enum dwarf_section section,
                      const atomic_size_t *is_wanted)
{
    struct inflation *inflation = open_section(file, section)->inflation;
    while (inflation && !inflation->is_over && *is_wanted)
        inflate_up_to(file, section, MINIMUM(inflation->ready + 1, inflation->size));
}
