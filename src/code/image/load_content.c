#include "code/image/load_content.h"

#include "code/files/debug_file.h"
#include "code/image/image_private.h"

void image_load_content(struct image *image, struct bytes content)
{
    if (!once_begin(&image->loading))
        return;
    const char *path = image->origin.path;
    image->code_file = content.size ? elf_file_over(path, content) : NULL;
    if (image->code_file && !elf_file_has_dwarf(image->code_file))
        image->debug_file = find_debug_file(image->finder, image->code_file, path);
    image->tables->has_part[PART_DOWNLOADED_DWARF] = true;
    image_use_elf_symbols(image);
    plt_list_sections(image->code_file, &image->tables->stub_sections);
    once_end(&image->loading);
}
