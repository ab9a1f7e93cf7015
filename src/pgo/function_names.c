#include "pgo/function_names.h"

#include "code/names/demangle.h"

void pgo_names_init(struct pgo_names *names, const struct merged *merged, struct arena *arena)
{
    *names = (struct pgo_names){.arena = arena};
    vector_each(function, &merged->contents.functions)
        map_entry(&names->by_hash, (*function)->key.name_hash)->raw = (*function)->name;
}

void pgo_names_deinit(struct pgo_names *names)
{
    map_deinit(&names->by_hash);
}

// Of "util.c:" in "util.c:parse", or of "util.c;" in "util.c;parse".
static size_t file_prefix_length(const char *raw)
{
    // Objective-C's "-[Class with:and:]" has colons of its own.
    size_t length = strcspn(raw, "[");
    while (length && raw[length - 1] != ':' && raw[length - 1] != ';')
        length--;
    return length;
}

struct pgo_name pgo_name_of(struct pgo_names *names, uint64_t name_hash)
{
    struct pgo_name *name = map_find(&names->by_hash, name_hash);
    if (!name || name->whole)
        return name ? *name : (struct pgo_name){0};
    size_t prefix = file_prefix_length(name->raw);
    SCOPED_BUFFER struct buffer text = {0};
    buffer_add(&text, name->raw, prefix);
    name->whole = demangle(name->raw + prefix, &text)
                      ? arena_copy(names->arena, text.items, text.count)
                      : name->raw;
    name->own = name->whole + prefix;
    name->file = prefix ? arena_copy(names->arena, name->raw, prefix - 1) : NULL;
    return *name;
}
