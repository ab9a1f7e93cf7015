#include "code/dwarf/file.h"

#include "base/text.h"
#include "code/dwarf/relocation.h"
#include "code/dwarf/tables.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

enum {
    PLAUSIBLE_RATIO = 16,
    // A section may inflate to so many times its size, and so many bytes more.
    MAX_RATIO = 256,
    SPARE_SIZE = 16 << 20,
    POPULATE_STEP = 256 << 10,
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
    [SECTION_CU_INDEX] = "cu_index", [SECTION_FRAME] = "frame"};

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

static void release(struct dwarf_content *content)
{
    if (content->is_own)
        munmap((void *)content->bytes.data, content->bytes.size);
    content->bytes = (struct bytes){0};
    content->is_own = false;
}

void dwarf_file_destroy(struct dwarf_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < DWARF_SECTIONS; i++)
        release(&file->sections[i]);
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
                 "missing; rebuild or reinstall the file",
                 file->elf->path, section_names[section]);
}

bool dwarf_may_read(struct dwarf_file *file, enum dwarf_section section)
{
    uint64_t most = MAX_READINGS * (uint64_t)dwarf_section(file, section).size + SPARE_READING;
    if (file->sections[section].bytes_read <= most)
        return true;
    dwarf_report_damage(file, section);
    return false;
}

void dwarf_count_read(struct dwarf_file *file, enum dwarf_section section, size_t size)
{
    file->sections[section].bytes_read += size;
}

bool dwarf_is_compressed(const struct dwarf_file *file, enum dwarf_section section)
{
    const struct elf_section *stored = file->sections[section].stored;
    return stored && (stored->flags & SHF_COMPRESSED || text_starts_with(stored->name, ".z"));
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

static bool inflate_into(struct compressed compressed, void *room)
{
    struct bytes stream = compressed.stream;
    if (compressed.method == ELFCOMPRESS_ZSTD)
        return ZSTD_decompress(room, compressed.size, stream.data, stream.size) == compressed.size;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    bool is_inflated = decompressor && compressed.method == ELFCOMPRESS_ZLIB &&
                       libdeflate_zlib_decompress(decompressor, stream.data, stream.size, room,
                                                  compressed.size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return is_inflated;
}

// Quicker than a fault for each page. In steps, because other threads cannot map memory meanwhile.
static void populate(char *room, size_t size)
{
#ifdef __linux__
    for (size_t at = 0; at < size; at += POPULATE_STEP)
        madvise(room + at, MINIMUM(size - at, POPULATE_STEP), MADV_POPULATE_WRITE);
#else
    (void)room, (void)size;
#endif
}

static void *make_room(struct dwarf_content *content, uint64_t size)
{
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    // A damaged size must cost nothing.
    if (size / PLAUSIBLE_RATIO <= content->stored->bytes.size)
        populate(room, size);
    content->bytes = (struct bytes){room, size};
    content->is_own = true;
    return room;
}

static bool load(struct dwarf_file *file, enum dwarf_section section)
{
    struct dwarf_content *content = &file->sections[section];
    const struct elf_section *relocations = dwarf_relocations_of(file->elf, content->stored);
    void *room = NULL;
    if (dwarf_is_compressed(file, section)) {
        struct compressed compressed = read_compression(file->elf, content->stored);
        if (compressed.size > MAX_RATIO * (uint64_t)compressed.stream.size + SPARE_SIZE)
            return false;
        room = make_room(content, compressed.size);
        if (!room || !compressed.stream.size || !inflate_into(compressed, room))
            return false;
    } else if (relocations) {
        room = make_room(content, content->stored->bytes.size);
        if (!room)
            return false;
        memcpy(room, content->stored->bytes.data, content->bytes.size);
    } else {
        content->bytes = content->stored->bytes;
    }
    return !relocations || dwarf_relocate(file->elf, relocations, room, content->bytes.size);
}

struct bytes dwarf_section(struct dwarf_file *file, enum dwarf_section section)
{
    struct dwarf_content *content = &file->sections[section];
    if (once_begin(&content->once)) {
        if (content->stored && !load(file, section)) {
            release(content);
            dwarf_report_damage(file, section);
        }
        once_end(&content->once);
    }
    return content->bytes;
}
