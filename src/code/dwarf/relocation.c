#include "code/dwarf/relocation.h"

// The two kinds that store a symbol's value, by the size of what they store.
static const struct absolute_kinds {
    uint16_t machine;
    uint32_t of_4_bytes, of_8_bytes;
} absolute_kinds[] = {{EM_X86_64, R_X86_64_32, R_X86_64_64},
                      {EM_AARCH64, R_AARCH64_ABS32, R_AARCH64_ABS64}};

const struct elf_section *dwarf_relocations_of(const struct elf_file *file,
                                               const struct elf_section *section)
{
    if (file->type == ET_REL)
        vector_each(other, &file->sections)
            if ((other->type == SHT_RELA || other->type == SHT_REL) &&
                other->info == vector_index(&file->sections, section))
                return other;
    return NULL;
}

// Code that is not loaded gets an address that no loaded code has.
static uint64_t symbol_value(const struct elf_file *file, struct bytes symbols, uint32_t index)
{
    struct cursor cursor =
        cursor_over(bytes_from(symbols, index * sizeof(Elf64_Sym)), file->swapped);
    cursor_take(&cursor, offsetof(Elf64_Sym, st_shndx));
    uint16_t number = cursor_u16(&cursor);
    uint64_t value = cursor_u64(&cursor);
    const struct elf_section *home =
        &file->sections.items[number < file->sections.count ? number : 0];
    if (!(home->flags & SHF_EXECINSTR))
        return value;
    return home->flags & SHF_ALLOC ? home->address + value : (uint64_t)INT64_MAX;
}

bool dwarf_relocate(const struct elf_file *file, const struct elf_section *relocations,
                    uint8_t *content, size_t size)
{
    const struct absolute_kinds *kinds = NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(absolute_kinds); i++)
        if (absolute_kinds[i].machine == file->architecture.machine)
            kinds = &absolute_kinds[i];
    if (!kinds || relocations->type != SHT_RELA || !file->architecture.is_64_bit)
        return false;
    struct bytes symbols = elf_file_linked_section(file, relocations)->bytes;
    for (struct cursor cursor = cursor_over(relocations->bytes, file->swapped); cursor.left;) {
        uint64_t offset = cursor_u64(&cursor), info = cursor_u64(&cursor);
        uint64_t value = cursor_u64(&cursor) + symbol_value(file, symbols, ELF64_R_SYM(info));
        uint32_t kind = ELF64_R_TYPE(info);
        size_t width = kind == kinds->of_8_bytes ? 8 : kind == kinds->of_4_bytes ? 4 : 0;
        if (cursor.overrun || offset > size || width > size - offset)
            return false;
        for (size_t i = 0; i < width; i++)
            content[offset + (file->architecture.is_big_endian ? width - 1 - i : i)] =
                value >> 8 * i;
    }
    return true;
}
