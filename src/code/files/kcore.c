#include "code/files/kcore.h"

#include "base/file.h"

#include <link.h>

bool kcore_read(const char *path, runtime_address address, void *bytes, size_t size)
{
    struct stat status;
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    SCOPED_CLOSE int descriptor = file_open_regular(path, &status);
    if (descriptor < 0 || !file_read_at(descriptor, 0, &header, sizeof header) ||
        header.e_phentsize != sizeof segment)
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (!file_read_at(descriptor, header.e_phoff + i * sizeof segment, &segment,
                          sizeof segment))
            return false;
        uint64_t offset = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && saturating_add(offset, size) <= segment.p_filesz)
            return file_read_at(descriptor, segment.p_offset + offset, bytes, size);
    }
    return false;
}
