#include "code/dwarf/qualified_name.h"

#include "base/sort.h"
#include "base/text.h"

#include <dwarf.h>

enum {
    MAX_STEPS = 32, // outwards, and along references
    MAX_QUALIFIERS_LENGTH = 1 << 12
};

// From this offset of a unit on, and until the next change, entries lie in one namespace, class or
// function.
struct nesting_change {
    uint64_t offset;
    uint64_t outer; // the offset of its entry; zero for the unit itself
};

static bool is_class(uint32_t tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool is_call_operator(const char *name)
{
    return name && text_starts_with(name, "operator()");
}

// An entry does not point to its parent, so the whole unit is walked, once.
static void list_nesting(struct dwarf_unit *unit)
{
    const struct abbreviations *table = dwarf_unit_abbreviations(unit);
    struct cursor cursor = dwarf_unit_cursor(unit, unit->header_size);
    SCOPED_VECTOR VECTOR(uint64_t) outer = {0};
    vector_push(&outer, 0);
    uint64_t listed = 0;
    while (cursor.left && outer.count) {
        uint64_t offset = unit->size - cursor.left, around = *vector_last(&outer);
        const struct abbreviation *abbreviation = dwarf_begin_entry(table, &cursor);
        if (!abbreviation) {
            outer.count--;
            continue;
        }
        uint32_t tag = abbreviation->tag;
        bool can_qualify = tag == DW_TAG_namespace || tag == DW_TAG_subprogram || is_class(tag);
        if (can_qualify && around != listed)
            vector_push(&unit->nesting, (struct nesting_change){offset, listed = around});
        dwarf_skip_entry(table, abbreviation, &cursor);
        if (abbreviation->has_children)
            vector_push(&outer, can_qualify ? offset : around);
    }
}

static struct dwarf_reference outer_of(struct dwarf_reference at)
{
    struct dwarf_unit *unit = at.unit;
    if (once_begin(&unit->nesting_once)) {
        list_nesting(unit);
        once_end(&unit->nesting_once);
    }
    size_t before = count_up_to(unit->nesting.items, unit->nesting.count, offset, at.offset);
    uint64_t outer = before ? unit->nesting.items[before - 1].outer : 0;
    return (struct dwarf_reference){outer ? unit : NULL, outer};
}

static bool may_be_cxx(struct dwarf_unit *unit)
{
    // A unit that dwz made for others to share need not have a language.
    uint64_t language = dwarf_get(&dwarf_unit_open(unit)->root, AT_LANGUAGE).number;
    return !language || language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static void add_qualifier(struct buffer *name, struct dwarf_unit *unit, uint32_t tag,
                          const struct dwarf_entry *entry, bool is_called)
{
    const char *own = dwarf_string(unit, dwarf_get(entry, AT_NAME));
    if (own && own[0] != '<' && own[0] != '.') // else gcc's stand-in for a name
        buffer_add_string(name, own);
    else if (tag == DW_TAG_namespace)
        buffer_add_string(name, "(anonymous namespace)");
    else if (!dwarf_has(entry, AT_DECL_LINE))
        buffer_add_string(name, is_called ? "{lambda}" : "{unnamed}");
    else
        buffer_add_format(name, "{%s:%u:%u}", is_called ? "lambda" : "unnamed",
                          (unsigned)dwarf_get(entry, AT_DECL_LINE).number,
                          (unsigned)dwarf_get(entry, AT_DECL_COLUMN).number);
    buffer_add_string(name, "::");
}

static void add_outer(struct buffer *name, struct dwarf_reference inner, bool is_called,
                      unsigned steps)
{
    struct dwarf_reference at = outer_of(inner);
    for (; at.unit && steps < MAX_STEPS; steps++) {
        struct dwarf_entry entry;
        uint32_t tag = dwarf_read_at(at, &entry);
        struct dwarf_reference declaration = dwarf_follow_to_declaration(at.unit, &entry);
        if (declaration.unit) {
            at = declaration;
            continue;
        }
        const char *own = dwarf_string(at.unit, dwarf_get(&entry, AT_NAME));
        add_outer(name, at, is_call_operator(own), steps + 1);
        // A lambda within a lambda needs no "operator()" between them.
        if (!is_call_operator(own) && name->count < MAX_QUALIFIERS_LENGTH)
            add_qualifier(name, at.unit, tag, &entry, is_called);
        return;
    }
}

void dwarf_add_qualifiers(struct dwarf_reference declaration, const char *own, struct buffer *name)
{
    if (may_be_cxx(declaration.unit))
        add_outer(name, declaration, is_call_operator(own), 0);
}
