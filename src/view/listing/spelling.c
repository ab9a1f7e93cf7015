#include "view/listing/spelling.h"

#include "base/utf8.h"
#include "code/image/function_names.h"
#include "code/names/short_name.h"
#include "view/instruction_wording.h"
#include "view/listing/findings.h"

enum {
    WIDEST_NAME = 64,
    LONGEST_REPEATED_NAME = 32 << 10
};

void spelling_deinit(struct spelling *spelling)
{
    buffer_deinit(&spelling->address);
    buffer_deinit(&spelling->remark);
}

static const struct instruction *instruction_at(const struct listing *listing, uint32_t index)
{
    return &listing->analysis.graph.instructions.items[index];
}

static void print(const struct listing *listing, uint32_t index, struct instruction_text *text)
{
    const struct instruction *instruction = instruction_at(listing, index);
    struct image *image = listing->analysis.image;
    struct bytes code = listing->analysis.is_sparse ? image_bytes(image, instruction->address)
                                                    : instruction_bytes(image, instruction);
    text->length = text->mnemonic_length = text->address_start = text->address_length = 0;
    if (listing->decoder && code.size)
        decoder_print(listing->decoder, code, instruction->address, text);
    else if (listing->analysis.text.lines.count)
        assembly_text_print(&listing->analysis.text, index, text);
    else if (listing->decoder && !listing->analysis.is_sparse)
        text->length = text->mnemonic_length = stpcpy(text->text, "(not saved)") - text->text;
}

const char *repeatable_name(const char *name, struct arena *arena)
{
    if (!name || strnlen(name, LONGEST_REPEATED_NAME + 1) <= LONGEST_REPEATED_NAME)
        return name;
    const char *end = name;
    while (end < name + WIDEST_NAME)
        utf8_next(&end, name + LONGEST_REPEATED_NAME);
    return arena_format(arena, "%.*s…", (int)(end - name), name);
}

// Adds "name" or "name+0x10", at most about `width` wide, and says whether there is a name.
static bool add_name(struct buffer *text, struct image *image, code_address address, size_t width)
{
    struct symbol symbol;
    if (!image_find_name(image, address, &symbol) || !symbol.raw_name)
        return false;
    SCOPED_BUFFER struct buffer demangled = {0};
    SCOPED(arena_deinit) struct arena arena = {0};
    const char *name = image_demangle(image, symbol.raw_name, &demangled)
                           ? buffer_string(&demangled)
                           : symbol.raw_name;
    buffer_add_string(text, shorten_name(repeatable_name(name, &arena), width, &arena));
    if (address != symbol.start) {
        buffer_add_string(text, "+0x");
        buffer_add_hex(text, address - symbol.start);
    }
    return true;
}

void add_plain_text(struct buffer *text, const struct listing *listing, uint32_t instruction)
{
    const struct instruction *decoded = instruction_at(listing, instruction);
    struct instruction_text printed;
    print(listing, instruction, &printed);
    buffer_add(text, printed.text, printed.length);
    bool leaves =
        decoded->has_target &&
        (decoded->flow == FLOW_CALL || listing->analysis.graph.steps[instruction].target == NO_ID);
    if (!leaves && !decoded->has_reference)
        return;
    if (!leaves) {
        buffer_add_string(text, " # 0x");
        buffer_add_hex(text, decoded->reference);
    }
    buffer_add_string(text, " <");
    if (add_name(text, listing->analysis.image, leaves ? decoded->target : decoded->reference,
                 SIZE_MAX))
        buffer_add_char(text, '>');
    else
        text->count -= strlen(" <");
}

// An offset is from the start of the part that the address lies in.
static void add_place(struct buffer *text, const struct listing *listing, code_address address)
{
    const struct flow_graph *graph = &listing->analysis.graph;
    if (listing->annotator->settings.labels == LABELS_ADDRESS ||
        !analysis_symbol(&listing->analysis)->size) {
        buffer_add_hex(text, address);
        return;
    }
    const struct flow_part *part = vector_last(&graph->parts);
    while (part > graph->parts.items && part->symbol.start > address)
        part--;
    buffer_add_string(text, vector_index(&graph->parts, part) == graph->main_part ? "+" : "cold+");
    buffer_add_hex(text, address - part->symbol.start);
}

void add_label(struct buffer *text, const struct listing *listing, uint32_t row)
{
    const struct listing_row *own = &listing->rows.items[row];
    enum label_style style = listing->annotator->settings.labels;
    if (style == LABELS_LOCAL && own->label != NO_ID)
        buffer_add_decimal(text, own->label);
    else if (own->kind == ROW_INSTRUCTION &&
             (own->label != NO_ID || style == LABELS_ADDRESS || listing->analysis.is_sparse))
        add_place(text, listing, instruction_at(listing, own->instruction)->address);
}

static void spell_branch(const struct listing *listing, uint32_t row, struct spelling *spelling)
{
    const struct listing_row *own = &listing->rows.items[row];
    code_address target = instruction_at(listing, own->instruction)->target;
    spelling->address_is_label = true;
    if (listing->annotator->settings.labels != LABELS_LOCAL) {
        add_place(&spelling->address, listing, target);
        return;
    }
    const struct listing_row *reached = &listing->rows.items[own->target];
    buffer_add_decimal(&spelling->address, reached->label);
    buffer_add_char(&spelling->address, own->target > row ? 'f' : 'b');
    code_address start = instruction_at(listing, reached->instruction)->address;
    if (reached->kind == ROW_INSTRUCTION && target != start)
        buffer_add_format(&spelling->address, "+%u", (unsigned)(target - start));
}

static void spell_reference(const struct listing *listing, code_address reference,
                            struct spelling *spelling)
{
    const struct instruction_text *text = &spelling->text;
    const char *operand = text->text + text->address_start;
    bool is_att = memmem(operand, text->address_length, "(%rip)", strlen("(%rip)"));
    struct buffer *place = text->address_length ? &spelling->address : &spelling->remark;
    // A JIT compiler keeps constants among a function's code, and its name says nothing of them.
    bool is_own_constant = image_origin(listing->analysis.image)->generated &&
                           flow_instruction_at(&listing->analysis.graph, reference) != NO_ID;
    if (!is_own_constant && add_name(place, listing->analysis.image, reference, WIDEST_NAME)) {
        buffer_add_string(place, is_att ? "(%rip)" : "");
        return;
    }
    buffer_add_string(&spelling->remark, "0x");
    buffer_add_hex(&spelling->remark, reference);
}

static void remark_on_tables(const struct listing *listing, uint32_t instruction,
                             struct buffer *remark)
{
    const struct flow_graph *graph = &listing->analysis.graph;
    const struct arrivals *arrivals = &listing->arrivals[instruction];
    if (arrivals->table_entries) {
        buffer_add_format(remark, "%stable entry %u", remark->count ? "; " : "",
                          arrivals->first_entry);
        if (arrivals->table_entries > 1)
            buffer_add_format(remark, " and %u more", arrivals->table_entries - 1);
    }
    if (graph->steps[instruction].table != NO_ID)
        buffer_add_format(remark, "%sthrough a table of %u", remark->count ? "; " : "",
                          graph->tables.items[graph->steps[instruction].table].case_count);
}

void spell_row(const struct listing *listing, uint32_t row, struct spelling *spelling)
{
    const struct listing_row *own = &listing->rows.items[row];
    const struct instruction *instruction = instruction_at(listing, own->instruction);
    spelling->address.count = spelling->remark.count = 0;
    spelling->address_is_label = false;
    print(listing, own->instruction, &spelling->text);
    if (own->target != NO_ID)
        spell_branch(listing, row, spelling);
    else if (instruction->has_target)
        add_name(spelling->text.address_length ? &spelling->address : &spelling->remark,
                 listing->analysis.image, instruction->target, WIDEST_NAME);
    else if (instruction->has_reference)
        spell_reference(listing, instruction->reference, spelling);
    remark_on_tables(listing, own->instruction, &spelling->remark);
    struct instruction_report report = instruction_report_of(&listing->analysis, own->instruction);
    add_instruction_remarks(&spelling->remark, &listing->analysis, &report);
    add_instruction_access(&spelling->remark, listing, own->instruction);
    spelling->skid_cause = report.skid_cause;
}
