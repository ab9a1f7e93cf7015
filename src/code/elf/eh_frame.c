#include "code/elf/eh_frame.h"

static struct frame_section section_of(const struct elf_file *file, struct bytes bytes,
                                       code_address address)
{
    return (struct frame_section){.bytes = bytes,
                                  .address = address,
                                  .is_64_bit = file->architecture.is_64_bit,
                                  .swapped = file->swapped};
}

void frame_table_from_eh_frame(struct frame_table *table, const struct elf_file *file)
{
    *table = (struct frame_table){0};
    if (!file)
        return;
    code_address header = file->eh_frame_header.address;
    const struct elf_section *section = elf_file_section(file, ".eh_frame");
    if (file->eh_frame_header.size &&
        frame_table_init_indexed(table, section_of(file, elf_file_bytes_at(file, header), header)))
        table->section.bytes = elf_file_bytes_at(file, table->section.address);
    else if (section && (section->flags & SHF_ALLOC))
        frame_table_init(table, section_of(file, section->bytes, section->address));
}
