#include "code/image/function_names.h"

#include "base/text.h"
#include "code/image/debug_info.h"
#include "code/image/image_private.h"
#include "code/names/demangle.h"
#include "code/names/name_suffix.h"

#include <ctype.h>

bool image_has_name_suffixes(const struct image *image)
{
    return !image->origin.generated && !elf_file_section(image->code_file, ".go.buildinfo");
}

bool image_demangle(struct image *image, const char *raw_name, struct buffer *name)
{
    if (demangle(raw_name, name))
        return true;
    bool may_be_ada = text_starts_with(raw_name, "_ada_") ||
                      (islower((unsigned char)raw_name[0]) && strstr(raw_name, "__"));
    return may_be_ada && symbol_index_has_ada(&image->tables->functions) &&
           demangle_ada(raw_name, name);
}

void image_list_aliases(const struct image *image, const struct symbol *function,
                        struct string_pool *strings, string_list *aliases)
{
    SCOPED_VECTOR alias_list all = {0};
    if (function->raw_name && function->size)
        symbol_index_list_aliases(&image->tables->functions, function, &all);
    vector_each(alias, &all)
        vector_push(aliases, string_pool_add(strings, alias->name, alias->length));
}

const char *image_function_mark(struct image *image, const struct symbol *function,
                                const char *name)
{
    // rustc's files are its code generation units, which say nothing to a reader.
    struct bytes written = written_raw_name(function->raw_name);
    if (bytes_start_with(written, "_R") || length_without_rust_hash(written) < written.size) {
        const struct debug_scope *scope =
            location_seen_from(debug_info_location(image, function->start), 0).scope;
        return scope ? debug_scope_type_arguments(scope, name) : NULL;
    }
    const char *file = symbol_index_file_at(&image->tables->functions, function->start);
    return file ? path_base_name(file) : NULL;
}

static const char *written_name(struct image *image, const char *raw_name,
                                struct string_pool *strings)
{
    struct bytes written = written_raw_name(raw_name);
    raw_name = string_pool_add(strings, (const char *)written.data, written.size);
    SCOPED_BUFFER struct buffer name = {0};
    return image_demangle(image, raw_name, &name) ? string_pool_add(strings, name.items, name.count)
                                                  : raw_name;
}

static bool is_large_file_name(const char *name, const char *plain)
{
    return text_starts_with(name, plain) && text_equals(name + strlen(plain), "64");
}

// No table says which names were folded and which were declared as aliases. In C, the declared ones
// nearly always are weak, or come with an internal name, or add "64".
//
//     hash, rehash            folded
//     mmap, mmap64            aliases
//     strchr, weak index      aliases
void image_list_folded(struct image *image, const struct symbol *function,
                       struct string_pool *strings, string_list *names)
{
    SCOPED_VECTOR alias_list all = {0};
    if (function->raw_name && function->size)
        symbol_index_list_aliases(&image->tables->functions, function, &all);
    bool has_internal_name = function->raw_name && function->raw_name[0] == '_';
    vector_each(alias, &all)
        has_internal_name |= !alias_is_public(*alias);
    vector_keep_if(alias, &all, alias_is_public(*alias));
    if (!all.count)
        return;
    SCOPED_MAP MAP(struct { const char *key; }) seen = {0};
    const char *own = written_name(image, function->raw_name, strings);
    map_entry(&seen, own);
    vector_each(alias, &all) {
        const char *raw_name = string_pool_add(strings, alias->name, alias->length);
        const char *name = written_name(image, raw_name, strings);
        bool is_declared_alias =
            raw_name[0] != '_' && (alias->binding == STB_WEAK || has_internal_name ||
                                   is_large_file_name(name, own) || is_large_file_name(own, name));
        if (!is_declared_alias && map_add(&seen, name))
            vector_push(names, name);
    }
}
