#include "code/dwarf/scopes.h"

#include "code/dwarf/qualified_name.h"
#include "code/dwarf/ranges.h"

#include <dwarf.h>

enum {
    // From a copy to its abstract function to its declaration is two; LTO adds a few.
    MAX_REFERENCES = 16,
    ADDRESS_ATTRIBUTES = 1 << AT_LOW_PC | 1 << AT_RANGES
};

// A string that is yet to be read.
struct unit_string {
    const struct dwarf_unit *unit;
    struct dwarf_value value;
};

struct made_scope {
    struct debug_scope scope; // first, so that one pointer stands for both
    struct unit_scopes *owner;

    atomic_bool is_declared; // so that the rest is set
    atomic_bool is_named;
    struct source_position declaration;
    struct dwarf_reference declaring_entry;
    struct unit_string name, linkage_name;
    struct debug_names names;
};

// Reads or skips one entry that lies inside `outer`, and gives the scope that its children lie in.
static uint32_t visit(struct unit_scopes *scopes, const struct abbreviations *table,
                      const struct abbreviation *abbreviation, struct cursor *cursor,
                      uint64_t offset, uint32_t outer)
{
    bool is_function = abbreviation->tag == DW_TAG_subprogram;
    bool is_inlined = abbreviation->tag == DW_TAG_inlined_subroutine && outer != NO_ID;
    uint32_t depth = is_inlined ? scopes->entries.items[outer].depth + 1 : 0;
    if (depth > MAX_INLINING_DEPTH) {
        dwarf_report_damage(scopes->unit->file, SECTION_INFO);
        is_inlined = false;
    }
    if (!is_inlined && !(is_function && abbreviation->present & ADDRESS_ATTRIBUTES)) {
        dwarf_skip_entry(table, abbreviation, cursor);
        return is_function ? NO_ID : outer;
    }
    struct dwarf_entry entry;
    dwarf_read_entry(table, abbreviation, cursor, &entry);
    uint32_t index = scopes->entries.count;
    size_t range_count = scopes->ranges.count;
    dwarf_add_ranges(scopes->unit, &entry, &scopes->ranges, index);
    if (is_function && scopes->ranges.count == range_count)
        return NO_ID; // discarded, with all that was inlined into it
    vector_push(&scopes->entries, (struct scope_entry){.offset = offset,
                                                       .caller = is_function ? NO_ID : outer,
                                                       .depth = depth});
    return index;
}

static void walk(struct unit_scopes *scopes)
{
    struct dwarf_unit *unit = scopes->unit;
    const struct abbreviations *table = dwarf_unit_abbreviations(unit);
    struct cursor cursor = dwarf_unit_cursor(unit, unit->header_size);
    SCOPED_VECTOR VECTOR(uint32_t) outer = {0};
    vector_push(&outer, NO_ID);
    while (cursor.left && outer.count) {
        uint64_t offset = unit->size - cursor.left;
        const struct abbreviation *abbreviation = dwarf_begin_entry(table, &cursor);
        if (!abbreviation) {
            outer.count--;
            continue;
        }
        uint32_t inner = visit(scopes, table, abbreviation, &cursor, offset, *vector_last(&outer));
        if (abbreviation->has_children)
            vector_push(&outer, inner);
    }
    if (cursor.overrun)
        dwarf_report_damage(unit->file, SECTION_INFO);
    range_table_finish(&scopes->ranges, HIGHEST_OWNER);
}

struct unit_scopes *unit_scopes_create(struct dwarf_unit *unit, struct split_files *files)
{
    struct unit_scopes *scopes = allocate(1, sizeof *scopes);
    scopes->split = split_unit_find(unit, files);
    scopes->unit = scopes->split ? scopes->split : unit;
    scopes->first_id = (uint64_t)unit->number << 32 | 1;
    walk(scopes);
    return scopes;
}

void unit_scopes_destroy(struct unit_scopes *scopes)
{
    if (!scopes)
        return;
    split_unit_destroy(scopes->split);
    vector_deinit(&scopes->entries);
    vector_deinit(&scopes->ranges);
    map_deinit(&scopes->qualified_names);
    arena_deinit(&scopes->arena);
    free(scopes);
}

static struct named_source *source_of(struct dwarf_unit *unit, struct dwarf_value file)
{
    return file.kind ? line_program_source(dwarf_unit_lines(unit), file.number) : NULL;
}

struct dwarf_reference debug_scope_entry(const struct debug_scope *scope)
{
    const struct unit_scopes *scopes = ((const struct made_scope *)scope)->owner;
    if (!scopes)
        return (struct dwarf_reference){0};
    return (struct dwarf_reference){scopes->unit,
                                    scopes->entries.items[scope->id - scopes->first_id].offset};
}

void debug_scope_find_types(const struct debug_scope *scope)
{
    const struct dwarf_unit *unit = debug_scope_entry(scope).unit;
    if (unit && dwarf_has_shared_file(unit->file))
        dwarf_shared_file(unit->file);
}

// Each fact comes from the first entry that has it, on the way from the code to its declaration.
static void declare(struct made_scope *made)
{
    struct dwarf_reference at = debug_scope_entry(&made->scope);
    for (unsigned i = 0; i < MAX_REFERENCES && at.unit; i++) {
        struct dwarf_entry entry;
        dwarf_read_at(at, &entry);
        made->declaring_entry = at;
        if (!made->name.value.kind)
            made->name = (struct unit_string){at.unit, dwarf_get(&entry, AT_NAME)};
        if (!made->linkage_name.value.kind)
            made->linkage_name = (struct unit_string){at.unit, dwarf_get(&entry, AT_LINKAGE_NAME)};
        if (!made->declaration.line)
            made->declaration.line = dwarf_get(&entry, AT_DECL_LINE).number;
        if (!made->declaration.file) {
            const struct named_source *source = source_of(at.unit, dwarf_get(&entry, AT_DECL_FILE));
            made->declaration.file = source ? source->name : NULL;
        }
        at = dwarf_follow_to_declaration(at.unit, &entry);
    }
}

struct source_position debug_scope_declaration(const struct debug_scope *scope)
{
    struct made_scope *made = (struct made_scope *)scope;
    if (!made->is_declared) {
        pthread_mutex_lock(&made->owner->lock);
        if (!made->is_declared)
            declare(made);
        made->is_declared = true;
        pthread_mutex_unlock(&made->owner->lock);
    }
    return made->declaration;
}

// All copies of a function share one text.
static const char *qualify(struct made_scope *made, const char *name)
{
    struct unit_scopes *scopes = made->owner;
    const char **qualified = &map_entry(&scopes->qualified_names, made->declaring_entry)->name;
    if (!*qualified) {
        SCOPED_BUFFER struct buffer qualifiers = {0};
        dwarf_add_qualifiers(made->declaring_entry, name, &qualifiers);
        *qualified = qualifiers.count
                         ? arena_format(&scopes->arena, "%s%s", buffer_string(&qualifiers), name)
                         : name;
    }
    return *qualified;
}

static struct debug_names read_names(struct made_scope *made)
{
    const char *name = dwarf_string(made->name.unit, made->name.value);
    const char *linkage_name = dwarf_string(made->linkage_name.unit, made->linkage_name.value);
    if (!name || linkage_name)
        return (struct debug_names){.name = name, .linkage_name = linkage_name};
    // gcc calls all of a function's lambdas "<lambda(int)>", but gives each instance an entry.
    const char *qualified = qualify(made, name);
    struct dwarf_reference at = made->declaring_entry;
    return (struct debug_names){
        .name = name,
        .qualified_name = qualified,
        .instance = strstr(qualified, "<lambda(") ? at.unit->offset + at.offset : 0};
}

struct debug_names debug_scope_names(const struct debug_scope *scope)
{
    struct made_scope *made = (struct made_scope *)scope;
    if (!made->is_named) {
        debug_scope_declaration(scope);
        pthread_mutex_lock(&made->owner->lock);
        if (!made->is_named)
            made->names = read_names(made);
        made->is_named = true;
        pthread_mutex_unlock(&made->owner->lock);
    }
    return made->names;
}

const char *debug_scope_type_arguments(const struct debug_scope *scope, const char *name)
{
    const char *own = debug_scope_names(scope).name, *arguments = own ? strchr(own, '<') : NULL;
    return arguments && !strstr(name, arguments) ? arguments : NULL;
}

// Its caller's scope has been made.
static void make_scope(struct unit_scopes *scopes, uint32_t index)
{
    struct scope_entry *listed = &scopes->entries.items[index];
    struct made_scope *made = arena_allocate(&scopes->arena, 1, sizeof *made);
    struct debug_scope *scope = &made->scope;
    made->owner = scopes;
    scope->id = scopes->first_id + index;
    if (listed->caller != NO_ID) {
        struct dwarf_entry entry;
        dwarf_read_at((struct dwarf_reference){scopes->unit, listed->offset}, &entry);
        scope->caller = scopes->entries.items[listed->caller].scope;
        scope->depth = scope->caller->depth + 1;
        scope->call = dwarf_position(source_of(scopes->unit, dwarf_get(&entry, AT_CALL_FILE)),
                                     dwarf_get(&entry, AT_CALL_LINE).number,
                                     dwarf_get(&entry, AT_CALL_COLUMN).number,
                                     dwarf_get(&entry, AT_DISCRIMINATOR).number);
    }
    listed->scope = scope;
}

const struct debug_scope *unit_scopes_find(struct unit_scopes *scopes, code_address address)
{
    uint32_t index = range_table_find(&scopes->ranges, address);
    if (index == NO_ID)
        return NULL;
    struct scope_entry *entries = scopes->entries.items;
    if (!entries[index].scope) {
        pthread_mutex_lock(&scopes->lock);
        SCOPED_VECTOR VECTOR(uint32_t) unmade = {0};
        for (uint32_t at = index; at != NO_ID && !entries[at].scope; at = entries[at].caller)
            vector_push(&unmade, at);
        while (unmade.count)
            make_scope(scopes, unmade.items[--unmade.count]);
        pthread_mutex_unlock(&scopes->lock);
    }
    return entries[index].scope;
}

const struct debug_scope *debug_scope_create(struct arena *arena, struct debug_scope scope,
                                             const char *name, struct source_position declaration)
{
    struct made_scope *made = arena_allocate(arena, 1, sizeof *made);
    *made = (struct made_scope){.scope = scope,
                                .is_declared = true,
                                .is_named = true,
                                .declaration = declaration,
                                .names = {.name = name, .qualified_name = name}};
    return &made->scope;
}
