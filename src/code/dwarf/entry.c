#include "code/dwarf/entry.h"

#include "base/sort.h"

#include <dwarf.h>

enum {
    // Far above real use. Attributes can take no bytes, so without a limit time would be quadratic.
    MAX_ATTRIBUTES = 256,
    GNU_DISCRIMINATOR = 0x2136 // an attribute that dwarf.h lacks
};

static enum attribute attribute_of(uint64_t name)
{
    switch (name) {
    case DW_AT_name: return AT_NAME;
    case DW_AT_MIPS_linkage_name:
    case DW_AT_linkage_name: return AT_LINKAGE_NAME;
    case DW_AT_low_pc: return AT_LOW_PC;
    case DW_AT_high_pc: return AT_HIGH_PC;
    case DW_AT_ranges: return AT_RANGES;
    case DW_AT_abstract_origin: return AT_ABSTRACT_ORIGIN;
    case DW_AT_specification: return AT_SPECIFICATION;
    case DW_AT_decl_file: return AT_DECL_FILE;
    case DW_AT_decl_line: return AT_DECL_LINE;
    case DW_AT_decl_column: return AT_DECL_COLUMN;
    case DW_AT_call_file: return AT_CALL_FILE;
    case DW_AT_call_line: return AT_CALL_LINE;
    case DW_AT_call_column: return AT_CALL_COLUMN;
    case GNU_DISCRIMINATOR: return AT_DISCRIMINATOR;
    case DW_AT_stmt_list: return AT_STMT_LIST;
    case DW_AT_comp_dir: return AT_COMP_DIR;
    case DW_AT_language: return AT_LANGUAGE;
    case DW_AT_producer: return AT_PRODUCER;
    case DW_AT_GNU_dwo_name:
    case DW_AT_dwo_name: return AT_DWO_NAME;
    case DW_AT_GNU_dwo_id: return AT_DWO_ID;
    case DW_AT_GNU_addr_base:
    case DW_AT_addr_base: return AT_ADDR_BASE;
    case DW_AT_str_offsets_base: return AT_STR_OFFSETS_BASE;
    case DW_AT_rnglists_base: return AT_RNGLISTS_BASE;
    case DW_AT_GNU_ranges_base: return AT_GNU_RANGES_BASE;
    default: return AT_OTHER;
    }
}

static void add_layout(struct abbreviations *table, struct abbreviation *abbreviation,
                       struct attribute_layout layout)
{
    vector_push(&table->layouts, layout);
    abbreviation->layout_count++;
    abbreviation->present |= 1U << layout.attribute;
    bool is_fixed = layout.form.storage == STORED_FIXED && abbreviation->size != NO_ID;
    abbreviation->size = is_fixed ? abbreviation->size + layout.form.size : NO_ID;
}

static int compare_codes(const void *a, const void *b)
{
    return COMPARE(((const struct abbreviation *)a)->code, ((const struct abbreviation *)b)->code);
}

void abbreviations_read(struct abbreviations *table, struct cursor *cursor,
                        struct dwarf_encoding encoding, uint64_t only_code)
{
    table->encoding = encoding;
    bool is_sorted = true;
    for (uint64_t code; (code = cursor_uleb128(cursor));) {
        bool is_wanted = !only_code || code == only_code;
        struct abbreviation abbreviation = {
            .code = code, .tag = cursor_uleb128(cursor), .first_layout = table->layouts.count};
        abbreviation.has_children = cursor_u8(cursor);
        for (;;) {
            uint64_t name = cursor_uleb128(cursor), form = cursor_uleb128(cursor);
            uint32_t constant = form == DW_FORM_implicit_const ? cursor_sleb128(cursor) : 0;
            if (!name && !form)
                break;
            if (is_wanted)
                add_layout(table, &abbreviation,
                           (struct attribute_layout){.form = dwarf_form_of(form, encoding),
                                                     .attribute = attribute_of(name),
                                                     .constant = constant});
        }
        if (!is_wanted || abbreviation.layout_count > MAX_ATTRIBUTES)
            continue;
        is_sorted &= !table->list.count || vector_last(&table->list)->code < code;
        vector_push(&table->list, abbreviation);
        if (only_code)
            break;
    }
    if (!is_sorted)
        vector_sort(&table->list, compare_codes);
}

void abbreviations_deinit(struct abbreviations *table)
{
    vector_deinit(&table->list);
    vector_deinit(&table->layouts);
}

const struct abbreviation *dwarf_begin_entry(const struct abbreviations *table,
                                             struct cursor *cursor)
{
    uint64_t wanted = cursor_uleb128(cursor);
    if (!wanted)
        return NULL;
    // Compilers count from 1 without gaps.
    const struct abbreviation *list = table->list.items;
    if (wanted <= table->list.count && list[wanted - 1].code == wanted)
        return &list[wanted - 1];
    size_t before = count_up_to(list, table->list.count, code, wanted);
    if (before && list[before - 1].code == wanted)
        return &list[before - 1];
    cursor_take(cursor, UINT64_MAX);
    return NULL;
}

void dwarf_read_entry(const struct abbreviations *table, const struct abbreviation *abbreviation,
                      struct cursor *cursor, struct dwarf_entry *entry)
{
    for (uint32_t i = 0; i < abbreviation->layout_count; i++) {
        struct attribute_layout layout = table->layouts.items[abbreviation->first_layout + i];
        struct dwarf_value *value = &entry->values[layout.attribute];
        *value = dwarf_read_value(cursor, layout.form, table->encoding);
        if (layout.constant)
            value->number = layout.constant;
    }
    entry->present = cursor->overrun ? 0 : abbreviation->present;
}

void dwarf_skip_entry(const struct abbreviations *table, const struct abbreviation *abbreviation,
                      struct cursor *cursor)
{
    if (abbreviation->size != NO_ID) {
        cursor_take(cursor, abbreviation->size);
        return;
    }
    for (uint32_t i = 0; i < abbreviation->layout_count; i++) {
        struct dwarf_form form = table->layouts.items[abbreviation->first_layout + i].form;
        if (form.storage == STORED_FIXED)
            cursor_take(cursor, form.size);
        else
            dwarf_read_value(cursor, form, table->encoding);
    }
}
