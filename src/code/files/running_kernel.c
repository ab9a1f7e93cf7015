#include "code/files/running_kernel.h"

#include "base/file.h"
#include "code/elf/elf_file.h"

#ifdef __linux__
#include <link.h>
#include <sys/auxv.h>
#endif

enum {
    NOTE_ALIGNMENT = 4
};

static struct build_id build_id_in_notes(const char *path)
{
    SCOPED_BUFFER struct buffer notes = {0};
    file_read(path, &notes);
    return build_id_from(elf_notes_build_id(bytes_of_buffer(&notes), false, NOTE_ALIGNMENT));
}

struct build_id running_kernel_build_id(void)
{
    return build_id_in_notes("/sys/kernel/notes");
}

struct build_id running_module_build_id(const char *name)
{
    SCOPED_FREE char *path = string_format("/sys/module/%s/notes/.note.gnu.build-id", name);
    return build_id_in_notes(path);
}

struct bytes own_vdso(void)
{
#ifdef __linux__
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return (struct bytes){0};
    // The section headers come last.
    return (struct bytes){(const uint8_t *)header,
                          header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
#else
    return (struct bytes){0};
#endif
}
