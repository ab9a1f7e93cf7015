#include "code/files/own_vdso.h"

#ifdef __linux__
#include <link.h>
#include <sys/auxv.h>
#endif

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
