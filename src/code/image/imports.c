#include "code/image/imports.h"

#include "code/image/image_private.h"
#include "code/symbols/symbol_table.h"
#include "isa/calling.h"
#include "isa/decoder.h"

static struct ifunc_key ifunc_named(struct image *image, struct bytes name)
{
    return (struct ifunc_key){image, hash_bytes(name.data, name.size)};
}

// Without a version or "@plt".
static struct bytes bare_name(const char *name)
{
    return (struct bytes){(const uint8_t *)name, symbol_name_length(name)};
}

static void add_ifuncs(struct imports *imports, struct image *image)
{
    struct symbol_table table = symbol_table_of(image_code_file(image), SHT_DYNSYM);
    for (uint32_t i = 0; i < table.count; i++) {
        struct symbol_entry entry = symbol_table_entry(&table, i);
        if (entry.section != SHN_UNDEF && entry.type == STT_GNU_IFUNC)
            map_entry(&imports->ifuncs,
                      ifunc_named(image, bare_name(elf_string(table.names, entry.name))))
                ->resolver = (struct symbol){entry.address, entry.size};
    }
}

// An ifunc's symbol is that of its resolver, which returns one of the addresses that it refers to.
static void add_choices(struct imports *imports, struct ifunc *ifunc)
{
    enum {
        LARGEST_RESOLVER = 4096
    };
    struct image *image = ifunc->key.image;
    struct symbol resolver = ifunc->resolver;
    struct bytes code = bytes_slice(image_bytes(image, resolver.start), 0,
                                    MINIMUM(resolver.size, LARGEST_RESOLVER));
    struct decoder *decoder = NULL;
    error_destroy(decoder_create(image_architecture(image), SYNTAX_NONE, &decoder));
    struct instruction instruction;
    for (size_t at = 0; decoder && at < code.size; at += instruction.length) {
        decoder_decode(decoder, bytes_from(code, at), resolver.start + at, &instruction);
        if (instruction.has_reference)
            map_entry(&imports->choices, (struct choice){ifunc->key, instruction.reference});
    }
    decoder_destroy(decoder);
    ifunc->has_choices = true;
}

static bool leads_to(struct imports *imports, struct bytes name, struct image_function callee)
{
    if (symbol_index_exports(&callee.image->tables->functions, callee.start, name))
        return true;
    if (!map_find(&imports->exporters, callee.image))
        add_ifuncs(imports, map_entry(&imports->exporters, callee.image)->key);
    struct ifunc *ifunc = map_find(&imports->ifuncs, ifunc_named(callee.image, name));
    if (ifunc && !ifunc->has_choices)
        add_choices(imports, ifunc);
    return ifunc && map_find(&imports->choices, (struct choice){ifunc->key, callee.start});
}

static void add_call(struct imports *imports, struct image_function caller, struct likely_call call)
{
    code_address end = caller.start + call.end;
    struct symbol name;
    if (image_find_name(caller.image, end + call.distance, &name) &&
        name.start == end + call.distance && strchr(name.raw_name, '@'))
        vector_push(&imports->calls, (struct imported_call){bare_name(name.raw_name), end});
}

static void add_calls(struct imports *imports, struct image_function caller, uint64_t size)
{
    const struct calling_convention *convention =
        calling_convention_of(image_architecture(caller.image));
    struct bytes code = bytes_slice(image_bytes(caller.image, caller.start), 0, size);
    for (struct likely_call call = {0}; next_direct_call(convention, code, &call);) {
        if (image_is_stub(caller.image, caller.start + call.end + call.distance))
            add_call(imports, caller, call);
    }
    for (struct likely_call call = {0}; next_call_through_slot(convention, code, &call);)
        add_call(imports, caller, call);
}

size_t imports_count_calls(struct imports *imports, struct image_function caller, uint64_t size,
                           struct image_function callee, code_address *return_address)
{
    __auto_type known = map_find(&imports->callers, caller);
    if (!known) {
        known = map_entry(&imports->callers, caller);
        known->first_call = imports->calls.count;
        add_calls(imports, caller, size);
        known->end_of_calls = imports->calls.count;
    }
    size_t count = 0;
    for (size_t i = known->first_call; i < known->end_of_calls; i++) {
        struct imported_call call = imports->calls.items[i];
        if (leads_to(imports, call.name, callee)) {
            *return_address = call.return_address;
            count++;
        }
    }
    return count;
}

void imports_deinit(struct imports *imports)
{
    map_deinit(&imports->exporters);
    map_deinit(&imports->ifuncs);
    map_deinit(&imports->choices);
    map_deinit(&imports->callers);
    vector_deinit(&imports->calls);
}
