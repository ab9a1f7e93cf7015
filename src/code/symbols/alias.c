#include "code/symbols/alias.h"

#include "base/text.h"

#include <elf.h>

static bool is_mangled(struct alias alias)
{
    return text_starts_with(alias.name, "_Z") || text_starts_with(alias.name, "_R");
}

static size_t underscores(struct alias alias)
{
    // glibc's "__GI_" marks the copy of a name that it calls itself.
    size_t for_prefix = text_starts_with(alias.name, "__GI_") ? strlen("__GI_") : 0;
    return is_mangled(alias) ? 0 : for_prefix + strspn(alias.name, "_");
}

bool alias_is_public(struct alias alias)
{
    return !alias.is_obsolete && alias.name[0] != '.' && !underscores(alias);
}

static int strength(struct alias alias)
{
    return alias.binding == STB_LOCAL ? 0 : alias.binding == STB_WEAK ? 1 : 2;
}

// What each rule decides in glibc, in their order:
//
//     lseek    not llseek, which is obsolete
//     fwrite   not _IO_fwrite, although that is the strong one
//     strchr   not index, which is weak
//     mmap     not mmap64
//     strtol   not strtoq
int alias_compare(struct alias a, struct alias b)
{
    int order = COMPARE(b.is_obsolete, a.is_obsolete);
    order = order ? order : COMPARE(underscores(b), underscores(a));
    order = order ? order : COMPARE(strength(a), strength(b));
    if (order)
        return order;
    // Of names that nobody types, perf shows the longest.
    if (underscores(a) || (is_mangled(a) && is_mangled(b)))
        return COMPARE(a.length, b.length);
    return a.length != b.length ? COMPARE(b.length, a.length) : memcmp(b.name, a.name, a.length);
}
