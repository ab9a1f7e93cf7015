#include "code/elf/relocation.h"

struct relocation {
    code_address address;
    uint64_t info, addend;
};

static struct relocation read_relocation(const struct elf_file *file, struct bytes bytes)
{
    struct cursor cursor = cursor_over(bytes, file->swapped);
    struct relocation relocation;
    relocation.address = elf_file_read_word(file, &cursor);
    relocation.info = elf_file_read_word(file, &cursor);
    relocation.addend = elf_file_read_word(file, &cursor);
    return relocation;
}

// Linkers put the relative relocations first and in order of address, for the loader's sake.
code_address relocated_pointer(const struct elf_file *file, code_address address)
{
    const struct elf_section *section = elf_file_section(file, ".rela.dyn");
    if (!section)
        return 0;
    size_t size = file->architecture.is_64_bit ? sizeof(Elf64_Rela) : sizeof(Elf32_Rela);
    uint64_t relative = read_relocation(file, section->bytes).info;
    for (size_t low = 0, high = section->bytes.size / size; low < high;) {
        size_t middle = (low + high) / 2;
        struct relocation found = read_relocation(file, bytes_from(section->bytes, middle * size));
        if (found.info == relative && found.address == address)
            return found.addend;
        if (found.info == relative && found.address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}
