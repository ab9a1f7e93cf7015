#include "code/own_vdso.h"

#include <link.h>
#include <sys/auxv.h>

struct bytes own_vdso(void)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return (struct bytes){0};
    // The section headers come last.
    return (struct bytes){(const uint8_t *)header,
                          header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
}
