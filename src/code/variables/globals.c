#include "code/variables/globals.h"

#include "base/text.h"
#include "code/elf/elf_file.h"
#include "code/names/demangle.h"

enum {
    MAX_NAMESPACES = 16
};

static const char slot_suffix[] = "@got";

void globals_deinit(struct globals *globals)
{
    vector_deinit(&globals->variables);
    map_deinit(&globals->found);
}

static void list_variables(struct globals *globals, Dwarf_Die parent, unsigned depth)
{
    die_each_child(child, parent)
    {
        int tag = die_tag(child);
        if (tag == DW_TAG_variable)
            vector_push(&globals->variables, child);
        else if ((tag == DW_TAG_namespace || tag == DW_TAG_module) && depth < MAX_NAMESPACES)
            list_variables(globals, child, depth + 1);
    }
}

// A definition is found by its address, and a declaration by its name.
static Dwarf_Die find_description(struct globals *globals, code_address start, const char *symbol)
{
    struct die_reader *reader = globals->expressions->types.reader;
    if (!globals->is_listed)
        list_variables(globals, globals->unit, 0);
    globals->is_listed = true;
    vector_each(die, &globals->variables)
        if (start && die_fixed_address(reader, *die) == start)
            return *die;
    vector_each(die, &globals->variables) {
        const char *name = die_string(reader, *die, DW_AT_linkage_name);
        if (text_compare(name ?: die_string(reader, *die, DW_AT_name), symbol) == 0 &&
            (!start || !die_has(*die, DW_AT_location)))
            return *die;
    }
    return (Dwarf_Die){0};
}

static const struct expression *describe(struct globals *globals, struct symbol whole)
{
    struct types *types = &globals->expressions->types;
    const char *symbol = whole.raw_name;
    Dwarf_Die die = find_description(globals, whole.start, symbol);
    const char *name = die_string(types->reader, die, DW_AT_name);
    SCOPED_BUFFER struct buffer plain = {0};
    if (!name && !demangle(symbol, &plain))
        buffer_add_string(&plain, symbol);
    // gcc's LTO adds this to a static variable that several of its parts use.
    const char *suffix = strstr(buffer_string(&plain), ".lto_priv.");
    plain.count = suffix ? (size_t)(suffix - buffer_string(&plain)) : plain.count;
    // Such as a literal, a vtable or "CSWTCH.12", which the source does not name.
    if (!name && types->language != LANGUAGE_GO && strpbrk(buffer_string(&plain), ". $"))
        return NULL;
    name = name ?: arena_string(&types->arena, buffer_string(&plain));
    if (types->language == LANGUAGE_GO && text_starts_with(name, "main."))
        name += strlen("main.");
    return expression_variable(globals->expressions, name,
                               die.addr ? type_of(types, die) : type_of_size(types, whole.size));
}

static bool find_data_symbol(struct globals *globals, code_address address, struct symbol *symbol)
{
    const struct elf_file *file = image_code_file(globals->image);
    if (file)
        vector_each(section, &file->sections)
            if ((section->flags & (SHF_ALLOC | SHF_EXECINSTR | SHF_TLS)) == SHF_ALLOC &&
                address - section->address < section->size)
                return image_find_name(globals->image, address, symbol);
    return false;
}

const struct expression *global_at(struct globals *globals, code_address address, int64_t *offset)
{
    struct symbol symbol;
    if (!find_data_symbol(globals, address, &symbol) ||
        text_ends_with(symbol.raw_name, slot_suffix))
        return NULL;
    *offset = (int64_t)(address - symbol.start);
    if (map_add(&globals->found, symbol.start))
        vector_last(&globals->found)->variable = describe(globals, symbol);
    return map_entry(&globals->found, symbol.start)->variable;
}

const struct expression *global_behind_slot(struct globals *globals, code_address address)
{
    struct symbol symbol;
    if (!find_data_symbol(globals, address, &symbol) ||
        !text_ends_with(symbol.raw_name, slot_suffix))
        return NULL;
    SCOPED_FREE char *name =
        string_copy(symbol.raw_name, strlen(symbol.raw_name) - strlen(slot_suffix));
    if (map_add(&globals->found, address))
        vector_last(&globals->found)->variable =
            describe(globals, (struct symbol){.raw_name = name});
    return map_entry(&globals->found, address)->variable;
}
