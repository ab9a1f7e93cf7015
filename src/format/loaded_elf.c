#include "format/loaded_elf.h"

#include "base/vector.h"

#include <elf.h>

enum {
    MAX_FILE_SIZE = 1 << 30,
    MAX_GAP = 16 << 20, // between two segments in the file
    MAX_SEGMENTS = 64,
    MAX_DYNAMIC_SIZE = 16 << 10,
    HEADERS_SIZE = 4096 // the file's header and the program headers lie in the first page
};

// The sections that are made up. Each executable segment becomes one from SECTION_FIRST_CODE on.
enum {
    SECTION_NAMES = 1,
    SECTION_STRINGS,
    SECTION_SYMBOLS,
    SECTION_FIRST_CODE
};

static const char section_names[] = "\0.shstrtab\0.dynstr\0.dynsym\0.text";

struct rebuilding {
    memory_reader *read;
    void *context;
    struct buffer *file;
    bool is_64_bit;
    uint64_t load_bias;
    VECTOR(Elf64_Phdr) segments; // those that are copied
    Elf64_Phdr dynamic;
    VECTOR(Elf64_Shdr) sections;
};

// Offsets in the file, or zero.
struct dynamic_tables {
    uint64_t symbols, strings, strings_size, hash, gnu_hash;
};

static void rebuilding_deinit(struct rebuilding *self)
{
    vector_deinit(&self->segments);
    vector_deinit(&self->sections);
}

static struct cursor cursor_at(const struct rebuilding *self, uint64_t offset)
{
    return cursor_over(bytes_from(bytes_of_buffer(self->file), offset), false);
}

static Elf64_Phdr take_segment(const struct rebuilding *self, struct cursor *cursor)
{
    Elf64_Phdr segment = {cursor_u32(cursor)};
    if (self->is_64_bit)
        segment.p_flags = cursor_u32(cursor);
    segment.p_offset = cursor_word(cursor, self->is_64_bit);
    segment.p_vaddr = cursor_word(cursor, self->is_64_bit);
    segment.p_paddr = cursor_word(cursor, self->is_64_bit);
    segment.p_filesz = cursor_word(cursor, self->is_64_bit);
    segment.p_memsz = cursor_word(cursor, self->is_64_bit);
    if (!self->is_64_bit)
        segment.p_flags = cursor_u32(cursor);
    segment.p_align = cursor_word(cursor, self->is_64_bit);
    return segment;
}

static bool read_headers(struct rebuilding *self, runtime_address base)
{
    uint8_t page[HEADERS_SIZE];
    if (!self->read(self->context, base, page, sizeof page) || memcmp(page, ELFMAG, SELFMAG) != 0)
        return false;
    self->is_64_bit = page[EI_CLASS] == ELFCLASS64;
    struct bytes headers = {page, sizeof page};
    struct cursor cursor = cursor_over(bytes_from(headers, offsetof(Elf64_Ehdr, e_entry)), false);
    cursor_word(&cursor, self->is_64_bit);
    uint64_t table = cursor_word(&cursor, self->is_64_bit);
    cursor_word(&cursor, self->is_64_bit); // where the section headers were
    cursor_take(&cursor, 8);               // flags, and the sizes of headers
    uint16_t count = cursor_u16(&cursor);

    cursor = cursor_over(bytes_from(headers, table), false);
    for (size_t i = 0; i < MINIMUM(count, MAX_SEGMENTS); i++) {
        Elf64_Phdr segment = take_segment(self, &cursor);
        if (segment.p_type == PT_DYNAMIC)
            self->dynamic = segment;
        else if (segment.p_type == PT_LOAD && segment.p_filesz && !(segment.p_flags & PF_W))
            vector_push(&self->segments, segment);
    }
    if (cursor.overrun || !self->segments.count || self->segments.items->p_offset ||
        self->segments.items->p_filesz < sizeof(Elf64_Ehdr))
        return false;
    self->load_bias = base - self->segments.items->p_vaddr;
    return true;
}

static bool copy_segments(struct rebuilding *self)
{
    struct buffer *file = self->file;
    vector_each(segment, &self->segments) {
        uint64_t end = saturating_add(segment->p_offset, segment->p_filesz);
        uint8_t last = 0; // read first, so that a false size takes no memory
        if (segment->p_offset < file->count || segment->p_offset - file->count > MAX_GAP ||
            end > MAX_FILE_SIZE ||
            !self->read(self->context, self->load_bias + segment->p_vaddr + segment->p_filesz - 1,
                        &last, 1))
            return false;
        buffer_add_repeated(file, 0, end - file->count);
        if (!self->read(self->context, self->load_bias + segment->p_vaddr,
                        file->items + segment->p_offset, segment->p_filesz))
            return false;
    }
    return true;
}

// glibc adds the load bias to the addresses in the dynamic section, and musl does not.
static uint64_t offset_of(const struct rebuilding *self, uint64_t address)
{
    address -= address >= self->load_bias ? self->load_bias : 0;
    vector_each(segment, &self->segments) {
        if (address - segment->p_vaddr < segment->p_filesz)
            return segment->p_offset + (address - segment->p_vaddr);
    }
    return 0;
}

static struct dynamic_tables find_tables(const struct rebuilding *self)
{
    struct dynamic_tables tables = {0};
    uint8_t entries[MAX_DYNAMIC_SIZE];
    size_t size = MINIMUM(self->dynamic.p_filesz, sizeof entries);
    if (!self->read(self->context, self->load_bias + self->dynamic.p_vaddr, entries, size))
        return tables;
    struct cursor cursor = cursor_over((struct bytes){entries, size}, false);
    for (uint64_t tag; (tag = cursor_word(&cursor, self->is_64_bit)) != DT_NULL;) {
        uint64_t value = cursor_word(&cursor, self->is_64_bit);
        switch (tag) {
        case DT_SYMTAB: tables.symbols = offset_of(self, value); break;
        case DT_STRTAB: tables.strings = offset_of(self, value); break;
        case DT_STRSZ: tables.strings_size = value; break;
        case DT_HASH: tables.hash = offset_of(self, value); break;
        case DT_GNU_HASH: tables.gnu_hash = offset_of(self, value); break;
        default: break;
        }
    }
    return tables;
}

// Only the hash tables tell. In GNU's, the last symbol ends the chain that starts highest.
static uint64_t count_symbols(const struct rebuilding *self, const struct dynamic_tables *tables)
{
    if (!tables->gnu_hash) {
        struct cursor cursor = cursor_at(self, tables->hash + sizeof(uint32_t));
        return tables->hash ? cursor_u32(&cursor) : 0;
    }
    struct cursor cursor = cursor_at(self, tables->gnu_hash);
    uint32_t bucket_count = cursor_u32(&cursor), first_hashed = cursor_u32(&cursor);
    uint32_t filter_words = cursor_u32(&cursor);
    cursor_u32(&cursor); // the filter's shift
    cursor_take_array(&cursor, filter_words, self->is_64_bit ? 8 : 4);
    uint64_t last = 0;
    for (uint32_t i = 0; i < bucket_count && !cursor.overrun; i++) {
        uint32_t first = cursor_u32(&cursor);
        last = MAXIMUM(last, first);
    }
    if (last < first_hashed)
        return 0;
    cursor_take_array(&cursor, last - first_hashed, sizeof(uint32_t));
    while (!(cursor_u32(&cursor) & 1) && !cursor.overrun)
        last++;
    return cursor.overrun ? 0 : last + 1;
}

// A symbol refers to its section by number, and the sections are new.
static void renumber_symbol(const struct rebuilding *self, uint64_t offset)
{
    size_t value_at =
        self->is_64_bit ? offsetof(Elf64_Sym, st_value) : offsetof(Elf32_Sym, st_value);
    size_t section_at =
        self->is_64_bit ? offsetof(Elf64_Sym, st_shndx) : offsetof(Elf32_Sym, st_shndx);
    struct cursor value = cursor_at(self, offset + value_at);
    struct cursor old = cursor_at(self, offset + section_at);
    uint64_t address = cursor_word(&value, self->is_64_bit);
    uint16_t number = SHN_ABS;
    if (cursor_u16(&old) == SHN_UNDEF)
        return;
    for (size_t i = SECTION_FIRST_CODE; i < self->sections.count; i++) {
        if (address - self->sections.items[i].sh_addr < self->sections.items[i].sh_size)
            number = i;
    }
    memcpy(self->file->items + offset + section_at, &number, sizeof number);
}

static void add_section(struct rebuilding *self, const char *name, Elf64_Shdr section)
{
    section.sh_name =
        (const char *)memmem(section_names, sizeof section_names, name, strlen(name)) -
        section_names;
    vector_push(&self->sections, section);
}

static void make_sections(struct rebuilding *self)
{
    struct dynamic_tables tables = find_tables(self);
    uint64_t size = self->file->count;
    uint64_t entry_size = self->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    uint64_t count = tables.symbols && tables.strings ? count_symbols(self, &tables) : 0;
    count = MINIMUM(count, (size - tables.symbols) / entry_size);

    vector_push(&self->sections, (Elf64_Shdr){0});
    add_section(
        self, ".shstrtab",
        (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = size, .sh_size = sizeof section_names});
    add_section(self, ".dynstr",
                (Elf64_Shdr){.sh_type = SHT_STRTAB,
                             .sh_offset = tables.strings,
                             .sh_size = MINIMUM(tables.strings_size, size - tables.strings)});
    add_section(self, ".dynsym",
                (Elf64_Shdr){.sh_type = SHT_DYNSYM,
                             .sh_offset = tables.symbols,
                             .sh_size = count * entry_size,
                             .sh_link = SECTION_STRINGS,
                             .sh_info = 1,
                             .sh_entsize = entry_size});
    vector_each(segment, &self->segments) {
        if (segment->p_flags & PF_X)
            add_section(self, ".text",
                        (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                                     .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                     .sh_addr = segment->p_vaddr,
                                     .sh_offset = segment->p_offset,
                                     .sh_size = segment->p_filesz});
    }
    for (uint64_t i = 0; i < count; i++)
        renumber_symbol(self, tables.symbols + i * entry_size);
    buffer_add(self->file, section_names, sizeof section_names);
}

// For either class, whose headers have the same members in other sizes.
#define WRITE_SECTION_HEADERS(self, Ehdr, Shdr)                                                    \
    do {                                                                                           \
        Ehdr header;                                                                               \
        memcpy(&header, (self)->file->items, sizeof header);                                       \
        header.e_shoff = (self)->file->count;                                                      \
        header.e_shentsize = sizeof(Shdr);                                                         \
        header.e_shnum = (self)->sections.count;                                                   \
        header.e_shstrndx = SECTION_NAMES;                                                         \
        memcpy((self)->file->items, &header, sizeof header);                                       \
        vector_each(from, &(self)->sections) {                                                     \
            Shdr to = {.sh_name = from->sh_name,                                                   \
                       .sh_type = from->sh_type,                                                   \
                       .sh_flags = from->sh_flags,                                                 \
                       .sh_addr = from->sh_addr,                                                   \
                       .sh_offset = from->sh_offset,                                               \
                       .sh_size = from->sh_size,                                                   \
                       .sh_link = from->sh_link,                                                   \
                       .sh_info = from->sh_info,                                                   \
                       .sh_entsize = from->sh_entsize};                                            \
            buffer_add((self)->file, &to, sizeof to);                                              \
        }                                                                                          \
    } while (0)

bool loaded_elf_rebuild(memory_reader *read, void *context, runtime_address base,
                        struct buffer *file)
{
    SCOPED(rebuilding_deinit)
    struct rebuilding self = {.read = read, .context = context, .file = file};
    if (!read_headers(&self, base) || !copy_segments(&self))
        return false;
    make_sections(&self);
    buffer_add_repeated(file, 0, -file->count % sizeof(uint64_t));
    if (self.is_64_bit)
        WRITE_SECTION_HEADERS(&self, Elf64_Ehdr, Elf64_Shdr);
    else
        WRITE_SECTION_HEADERS(&self, Elf32_Ehdr, Elf32_Shdr);
    return true;
}
