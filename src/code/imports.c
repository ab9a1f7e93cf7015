#include "code/imports.h"

#include "code/symbols/symbol_table.h"
#include "isa/decoder.h"

typedef VECTOR(struct instruction) instruction_list;

// Appends a function's calls, and its instructions that refer to an address.
static void decode_links(struct image_function function, uint64_t size, instruction_list *links)
{
    struct decoder *decoder = NULL;
    error_destroy(decoder_create(image_architecture(function.image), SYNTAX_NONE, &decoder));
    struct bytes code = bytes_slice(image_bytes(function.image, function.start), 0, size);
    struct instruction instruction;
    for (size_t at = 0; decoder && at < code.size; at += instruction.length) {
        decoder_decode(decoder, bytes_from(code, at), function.start + at, &instruction);
        if (instruction.flow == FLOW_CALL || instruction.has_reference)
            vector_push(links, instruction);
    }
    decoder_destroy(decoder);
}

// Without a version or "@plt".
static uint64_t hash_name(const char *name)
{
    return hash_bytes(name, strcspn(name, "@"));
}

// An ifunc's symbol is that of its resolver, which returns one of the addresses that it refers to.
static void add_choices(struct imports *imports, struct exported resolver, uint64_t size)
{
    enum {
        LARGEST_RESOLVER = 4096
    };
    SCOPED_VECTOR instruction_list links = {0};
    decode_links(resolver.function, MINIMUM(size, LARGEST_RESOLVER), &links);
    vector_each(link, &links) {
        resolver.function.start = link->reference;
        if (link->has_reference)
            map_entry(&imports->exports, resolver);
    }
}

static void add_exports(struct imports *imports, struct image *image)
{
    struct symbol_table table = symbol_table_of(image_code_file(image), SHT_DYNSYM);
    for (uint32_t i = 0; i < table.count; i++) {
        struct symbol_entry entry = symbol_table_entry(&table, i);
        if (entry.section == SHN_UNDEF || (entry.type != STT_FUNC && entry.type != STT_GNU_IFUNC))
            continue;
        struct exported exported = {{image, entry.address},
                                    hash_name(elf_string(table.names, entry.name))};
        if (entry.type == STT_GNU_IFUNC)
            add_choices(imports, exported, entry.size);
        else
            map_entry(&imports->exports, exported);
    }
}

static void add_calls(struct imports *imports, struct image_function caller, uint64_t size)
{
    SCOPED_VECTOR instruction_list links = {0};
    decode_links(caller, size, &links);
    vector_each(call, &links) {
        bool may_leave =
            call->has_target ? image_is_stub(caller.image, call->target) : call->has_reference;
        struct symbol name;
        if (call->flow == FLOW_CALL && may_leave &&
            image_find_name(caller.image, call->has_target ? call->target : call->reference,
                            &name) &&
            strchr(name.raw_name, '@'))
            vector_push(&imports->calls, (struct imported_call){hash_name(name.raw_name),
                                                                call->address + call->length});
    }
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
    if (known->end_of_calls > known->first_call && !map_find(&imports->exporters, callee.image))
        add_exports(imports, map_entry(&imports->exporters, callee.image)->key);
    size_t count = 0;
    for (size_t i = known->first_call; i < known->end_of_calls; i++) {
        struct imported_call call = imports->calls.items[i];
        if (map_find(&imports->exports, (struct exported){callee, call.name_hash})) {
            *return_address = call.return_address;
            count++;
        }
    }
    return count;
}

void imports_deinit(struct imports *imports)
{
    map_deinit(&imports->exporters);
    map_deinit(&imports->exports);
    map_deinit(&imports->callers);
    vector_deinit(&imports->calls);
}
