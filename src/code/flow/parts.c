// Decodes the parts of a function, and finds which belong together.
#include "code/flow/private.h"

#include "base/sort.h"
#include "code/frames/unwind.h"
#include "code/image/function_names.h"
#include "code/image/generated.h"
#include "code/image/symbol_search.h"
#include "code/names/name_suffix.h"

enum {
    // Without names, each tail call has to be decoded to tell it from a cold part.
    MAX_UNNAMED_COLD_SIZE = 256 << 10,
    MAX_PARENTS_TRIED = 8,
};

// How one piece of code jumps into another.
struct jumps_into {
    bool at_start, inside;
};

bool skips_prefixes(const struct flow_reader *reader, const struct instruction *instruction,
                    code_address address)
{
    struct bytes skipped = bytes_slice(image_bytes(reader->image, instruction->address), 0,
                                       address - instruction->address);
    return skipped.size && are_prefixes(reader->architecture, skipped);
}

// Of generated code, a recorder saves only what it saw to be reachable.
static struct instruction unsaved_gap(const struct image *image, code_address address,
                                      uint64_t size_left)
{
    struct instruction gap = {.address = address, .flow = FLOW_INVALID, .length = 1};
    while (gap.length < MINIMUM(size_left, UINT8_MAX) &&
           !generated_bytes(image, address + gap.length).size)
        gap.length++;
    return gap;
}

static bool is_saved_in_pieces(const struct image *image, code_address start)
{
    const struct compilation *compilation = image_compilation(image, start);
    return compilation && compilation->form == FORM_PIECES;
}

uint64_t sweep_size(const struct flow_reader *reader, struct symbol symbol)
{
    return is_saved_in_pieces(reader->image, symbol.start)
               ? symbol.size
               : MINIMUM(symbol.size, image_bytes(reader->image, symbol.start).size);
}

void sweep_decode(struct flow_reader *reader, const struct addresses *starts, struct sweep *sweep)
{
    code_address start = sweep->symbol.start;
    struct bytes code = image_bytes(reader->image, start);
    bool is_in_pieces = is_saved_in_pieces(reader->image, start);
    size_t size = MINIMUM(sweep_size(reader, sweep->symbol), MAX_FUNCTION_MIB << 20);
    size_t next = count_keys_up_to(starts->items, starts->count, sizeof *starts->items, start);
    sweep->instructions.count = 0;
    for (size_t offset = 0; offset < size;) {
        vector_reserve(&sweep->instructions, MAXIMUM(sweep->instructions.count + 1, size / 4));
        struct instruction *instruction = &sweep->instructions.items[sweep->instructions.count++];
        code_address address = start + offset;
        struct bytes rest =
            is_in_pieces ? image_bytes(reader->image, address) : bytes_from(code, offset);
        if (rest.size)
            decoder_decode(reader->decoder, bytes_slice(rest, 0, size - offset), address,
                           instruction);
        else
            *instruction = unsaved_gap(reader->image, address, size - offset);
        for (; next < starts->count && starts->items[next] < address + instruction->length; next++)
            if (starts->items[next] > address &&
                !skips_prefixes(reader, instruction, starts->items[next]))
                *instruction = (struct instruction){.address = address,
                                                    .flow = FLOW_INVALID,
                                                    .length = starts->items[next] - address};
        offset += instruction->length;
    }
}

static struct jumps_into find_jumps(const struct sweep *from, struct symbol to)
{
    struct jumps_into jumps = {0};
    vector_each(instruction, &from->instructions)
        if (is_direct_branch(instruction) && symbol_covers(&to, instruction->target))
            *(instruction->target == to.start ? &jumps.at_start : &jumps.inside) = true;
    return jumps;
}

static struct jumps_into decode_jumps(struct flow_reader *reader, struct symbol from,
                                      struct symbol to)
{
    struct sweep sweep = {from};
    sweep_decode(reader, &(struct addresses){0}, &sweep);
    struct jumps_into jumps = find_jumps(&sweep, to);
    vector_deinit(&sweep.instructions);
    return jumps;
}

// Only a cold part jumps into the middle of a function but never to its start.
//
//     jmp parse+0x4c      from a cold part, which goes back
//     jmp parse           from another function: a tail call
static bool are_from_cold_part(struct jumps_into jumps)
{
    return jumps.inside && !jumps.at_start;
}

// The length of "name" in "name.cold" and the like; zero for other names.
static size_t parent_name_length(const struct flow_reader *reader, const char *name)
{
    size_t length = name ? fragment_owner_length(name) : 0;
    return length && image_has_name_suffixes(reader->image) ? length : 0;
}

// A compiler writes a cold part's unwind entry straight after its function's, and the linker puts
// its code ahead of all hot code. Gives that function, and whether the part begins within a frame.
//
//     entry 7    0x1400..0x1520    the function
//     entry 8    0x1020..0x1048    its cold part, since the address goes down
//     entry 9    0x1520..0x1590    the next function
static bool find_likely_parent(struct image *image, struct symbol part, struct symbol *parent,
                               bool *begins_framed)
{
    const struct frame_table *table = image_eh_frame(image);
    struct frame_entry own, previous;
    if (image_is_stub(image, part.start) || !frame_table_find(table, part.start, &own) ||
        !frame_table_find_previous(table, &own, &previous) || previous.start < own.start)
        return false;
    *begins_framed = frame_entry_begins_framed(&own);
    return image_find_function(image, previous.start, parent);
}

bool find_cold_part(struct flow_reader *reader, const struct symbol *main, code_address address,
                    bool is_case, struct symbol *part)
{
    if (!image_find_function(reader->image, address, part))
        return false;
    // The names need not match, since a function can have several.
    if (part->raw_name)
        return parent_name_length(reader, part->raw_name) > 0;
    // A tail call goes directly to a first byte, and leaves no frame.
    struct symbol parent;
    bool begins_framed = false;
    if (find_likely_parent(reader->image, *part, &parent, &begins_framed) &&
        parent.start == main->start && (is_case || begins_framed || address != part->start))
        return true;
    return part->size <= MAX_UNNAMED_COLD_SIZE &&
           are_from_cold_part(decode_jumps(reader, *part, *main));
}

static bool find_parent_by_jump(struct flow_reader *reader, const struct sweep *part,
                                struct symbol *parent)
{
    unsigned tries = 0;
    vector_each(jump, &part->instructions) {
        if (!is_direct_branch(jump) || symbol_covers(&part->symbol, jump->target) ||
            !image_find_function(reader->image, jump->target, parent) ||
            parent->start == jump->target || parent_name_length(reader, parent->raw_name))
            continue;
        if (part->symbol.raw_name || (are_from_cold_part(find_jumps(part, *parent)) &&
                                      decode_jumps(reader, *parent, part->symbol).at_start))
            return true;
        if (++tries == MAX_PARENTS_TRIED)
            break;
    }
    return false;
}

static bool has_case_in(struct flow_reader *reader, const struct sweep *function,
                        struct symbol part)
{
    SCOPED_FLOW_GRAPH struct flow_graph graph = {0};
    vector_push(&graph.parts,
                (struct flow_part){.symbol = function->symbol,
                                   .first_instruction = 0,
                                   .instruction_count = function->instructions.count});
    vector_each(instruction, &function->instructions)
        vector_push(&graph.instructions, *instruction);
    flow_create_steps(&graph);
    struct unexpected_targets unexpected = {0};
    flow_walk(reader, &graph, &unexpected);
    bool is_found = false;
    vector_each(address, &unexpected.outside)
        is_found |= symbol_covers(&part, *address);
    vector_deinit(&unexpected.starts);
    vector_deinit(&unexpected.outside);
    return is_found;
}

static bool find_parent_by_unwind_entry(struct flow_reader *reader, struct symbol part,
                                        struct symbol *parent)
{
    bool begins_framed = false;
    if (!find_likely_parent(reader->image, part, parent, &begins_framed))
        return false;
    struct sweep sweep = {*parent};
    sweep_decode(reader, &(struct addresses){0}, &sweep);
    struct jumps_into jumps = find_jumps(&sweep, part);
    bool is_parent = jumps.inside || (jumps.at_start && begins_framed) ||
                     (sweep.instructions.count && has_case_in(reader, &sweep, part));
    vector_deinit(&sweep.instructions);
    return is_parent;
}

static bool find_parent_by_name(struct flow_reader *reader, struct symbol part,
                                struct symbol *parent)
{
    struct owner_search search = {part, parent_name_length(reader, part.raw_name)};
    image_find_owners(reader->image, &search, 1);
    *parent = search.owner;
    return parent->size;
}

bool find_parent(struct flow_reader *reader, const struct sweep *part, struct symbol *parent)
{
    const char *name = part->symbol.raw_name;
    if (name && !parent_name_length(reader, name))
        return false;
    return find_parent_by_jump(reader, part, parent) ||
           (name ? find_parent_by_name : find_parent_by_unwind_entry)(reader, part->symbol, parent);
}
