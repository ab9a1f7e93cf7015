// One ELF symbol table, read in place.
#pragma once

#include "code/elf/elf_file.h"

struct symbol_table {
    const struct elf_file *file;
    const uint8_t *entries;
    uint32_t count;
    uint32_t local_count; // local symbols come first
    struct bytes names;
    struct bytes versions; // of a .dynsym; a .symtab has them in its names
};

struct symbol_entry {
    code_address address;
    uint64_t size;
    uint32_t name; // offset in the table's names
    uint16_t section;
    uint8_t type, binding;
};

// The table in `section`; an empty one if that is NULL.
static inline struct symbol_table symbol_table_in(const struct elf_file *file,
                                                  const struct elf_section *section)
{
    if (!section)
        return (struct symbol_table){0};
    // Several tables are numbered together in 32 bits.
    const size_t max_count = UINT32_MAX / 4;
    size_t entry_size = file->architecture.is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    uint32_t count = MINIMUM(section->bytes.size / entry_size, max_count);
    const struct elf_section *versions =
        section->type == SHT_DYNSYM ? elf_file_section_of_type(file, SHT_GNU_versym) : NULL;
    return (struct symbol_table){.file = file,
                                 .entries = section->bytes.data,
                                 .count = count,
                                 .local_count = MINIMUM(section->info, count),
                                 .names = elf_file_linked_section(file, section)->bytes,
                                 .versions = versions ? versions->bytes : (struct bytes){0}};
}

// `type` is SHT_SYMTAB or SHT_DYNSYM, and `file` may be NULL.
static inline struct symbol_table symbol_table_of(const struct elf_file *file, uint32_t type)
{
    return symbol_table_in(file, elf_file_section_of_type(file, type));
}

// Inlined rather than left to gelf_getsym, because indexing reads up to millions of these.
static ALWAYS_INLINE struct symbol_entry symbol_table_entry(const struct symbol_table *table,
                                                            size_t index)
{
#define READ_ENTRY(layout, load_word)                                                              \
    const uint8_t *at = table->entries + index * sizeof(layout);                                   \
    entry = (struct symbol_entry)                                                                  \
    {                                                                                              \
        load_word(at + offsetof(layout, st_value), file->swapped),                                 \
            load_word(at + offsetof(layout, st_size), file->swapped),                              \
            load_u32(at + offsetof(layout, st_name), file->swapped),                               \
            load_u16(at + offsetof(layout, st_shndx), file->swapped),                              \
            GELF_ST_TYPE(at[offsetof(layout, st_info)]),                                           \
            GELF_ST_BIND(at[offsetof(layout, st_info)])                                            \
    }

    const struct elf_file *file = table->file;
    struct symbol_entry entry;
    if (file->architecture.is_64_bit) {
        READ_ENTRY(Elf64_Sym, load_u64);
    } else {
        READ_ENTRY(Elf32_Sym, load_u32);
        // The lowest bit says that the function is Thumb code.
        if (file->architecture.machine == EM_ARM &&
            (entry.type == STT_FUNC || entry.type == STT_GNU_IFUNC))
            entry.address &= ~(code_address)1;
    }
    if (UNLIKELY(file->type == ET_REL) && entry.section < file->sections.count)
        entry.address += file->sections.items[entry.section].address;
    return entry;
#undef READ_ENTRY
}

// The length of a name without its version, as in "memcpy@@GLIBC_2.14".
static inline size_t symbol_name_length(const char *name)
{
    size_t length = strcspn(name, "@");
    // Go writes module versions into names: "example.org/m@v1.2.0/p.F".
    return length && !strpbrk(name + length, "/( ") ? length : strlen(name);
}
