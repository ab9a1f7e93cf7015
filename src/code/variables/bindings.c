#include "code/variables/bindings.h"

#include "base/sort.h"
#include "base/text.h"
#include "code/files/source_paths.h"
#include "code/image/debug_info.h"
#include "isa/operands.h"

enum {
    MAX_SCOPE_DEPTH = 256,
    MAX_LOCATIONS = 1 << 20 // in one function; lists may overlap, so their size is no bound
};

struct place {
    uint8_t number; // of a register, or none
    int64_t offset;
};

struct reading {
    struct bindings *bindings;
    struct globals *globals;
    struct expressions *expressions;
    struct die_reader *reader;
    const struct flow_graph *graph;
    struct range_table scope_ranges;
    struct place frame_base;
    bool is_library_function;
    size_t location_count;
};

struct scope {
    uint32_t id, depth, call_depth;
    code_address start, end; // all of its code lies between these
    bool is_library;
};

static uint8_t register_numbered(uint64_t dwarf_number)
{
    enum {
        DWARF_R8 = 8,
        DWARF_XMM0 = 17,
        DWARF_XMM16 = 67
    };
    static const uint8_t first[] = {REGISTER_RAX, REGISTER_RDX, REGISTER_RCX, REGISTER_RBX,
                                    REGISTER_RSI, REGISTER_RDI, REGISTER_RBP, REGISTER_RSP};
    if (dwarf_number < GENERAL_REGISTERS)
        return dwarf_number < DWARF_R8 ? first[dwarf_number]
                                       : REGISTER_R8 + dwarf_number - DWARF_R8;
    if (dwarf_number - DWARF_XMM0 < 16)
        return FIRST_VECTOR_REGISTER + dwarf_number - DWARF_XMM0;
    return dwarf_number - DWARF_XMM16 < 16 ? FIRST_VECTOR_REGISTER + 16 + dwarf_number - DWARF_XMM16
                                           : NO_REGISTER;
}

static bool names_register(const Dwarf_Op *operation)
{
    return operation->atom == DW_OP_regx ||
           (operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31);
}

static struct place place_of(const struct reading *reading, const Dwarf_Op *operation)
{
    switch (operation->atom) {
    case DW_OP_reg0 ... DW_OP_reg31:
        return (struct place){register_numbered(operation->atom - DW_OP_reg0)};
    case DW_OP_regx: return (struct place){register_numbered(operation->number)};
    case DW_OP_breg0 ... DW_OP_breg31:
        return (struct place){register_numbered(operation->atom - DW_OP_breg0),
                              (int32_t)operation->number};
    case DW_OP_fbreg:
        return (struct place){reading->frame_base.number,
                              reading->frame_base.offset + (int32_t)operation->number};
    case DW_OP_call_frame_cfa: return (struct place){CALL_FRAME_ADDRESS};
    default: return (struct place){0};
    }
}

static void add_in_register(struct reading *reading, struct binding binding)
{
    binding.content =
        expression_within(reading->expressions, binding.content,
                          (struct displacement){(int64_t)binding.part_offset}, binding.size);
    if (binding.content && binding.number != CALL_FRAME_ADDRESS)
        vector_push(&reading->bindings->in_registers, binding);
}

// The place holds the address of the binding's part of its variable.
static struct binding by_address(struct reading *reading, struct binding binding)
{
    binding.content = expression_address(reading->expressions, binding.content);
    binding.size = POINTER_SIZE;
    return binding;
}

static bool is_frame_register(unsigned number)
{
    return number == REGISTER_RSP || number == REGISTER_RBP || number == CALL_FRAME_ADDRESS;
}

// Only the plain ways to describe a place: a register, with or without a constant and a load.
static void add_piece(struct reading *reading, struct binding binding, const Dwarf_Op *operations,
                      size_t count)
{
    struct place place = count ? place_of(reading, operations) : (struct place){0};
    bool is_value = count > 1 && operations[count - 1].atom == DW_OP_stack_value;
    bool loads = count > 1 && operations[1].atom == DW_OP_deref;
    if (!place.number || count != 1U + is_value + loads)
        return;
    binding.number = place.number;
    binding.offset = place.offset;
    if (names_register(operations) || (is_value && !loads)) {
        binding.offset = -place.offset;
        add_in_register(reading, binding);
        return;
    }
    bool is_indirect = loads && !is_value;
    if (is_frame_register(place.number) && !(is_indirect && binding.part_offset))
        vector_push(&reading->bindings->in_memory,
                    is_indirect ? by_address(reading, binding) : binding);
    if (!loads && !binding.part_offset && place.number != REGISTER_RSP) {
        // gcc says that a variable lies in the field that it was copied from.
        enum type_kind kind = binding.content->type->kind;
        binding.is_weak |= place.offset && kind != TYPE_RECORD && kind != TYPE_ARRAY;
        binding.offset = -place.offset;
        add_in_register(reading, by_address(reading, binding));
    }
}

static void add_pieces(struct reading *reading, struct binding binding,
                       const struct die_location *location)
{
    if (!location->count)
        return;
    const Dwarf_Op *first = location->operations, *end = first + location->count;
    for (const Dwarf_Op *operation = first; operation < end; operation++) {
        if (operation->atom == DW_OP_bit_piece)
            return;
        if (operation->atom != DW_OP_piece)
            continue;
        binding.size = operation->number;
        add_piece(reading, binding, first, operation - first);
        binding.part_offset += binding.size;
        first = operation + 1;
    }
    add_piece(reading, binding, first, end - first);
}

static uint32_t instructions_before(const struct flow_graph *graph, code_address address)
{
    return address ? count_up_to(graph->instructions.items, graph->instructions.count, address,
                                 address - 1)
                   : 0;
}

// As for a range-based loop, or a result.
static bool is_made_up(const char *name, enum language language)
{
    if (language == LANGUAGE_RUST)
        return text_equals(name, "iter");
    return strchr("~.#", name[0]) ? !text_equals(name, ".omp_data_i")
                                  : text_starts_with(name, "__") && !text_equals(name, "__closure");
}

// Such as the `b` of `plus(const double &a, const double &b)`.
static bool is_alias(struct types *types, const char *name, struct type *type)
{
    if (text_equals(name, "this") || text_equals(name, "self"))
        return true;
    const struct type *target = type->kind == TYPE_REFERENCE ? type_target(types, type) : NULL;
    return target && target->kind != TYPE_RECORD && target->kind != TYPE_ARRAY;
}

// NULL if it can name nothing.
static const struct expression *read_variable(struct reading *reading, const struct scope *scope,
                                              Dwarf_Die die, bool *is_weak)
{
    struct types *types = &reading->expressions->types;
    const char *name = die_string(reading->reader, die, DW_AT_name);
    struct type *type = type_of(types, die);
    if (!name || !*name)
        return NULL;
    bool is_foreign = scope->is_library || is_made_up(name, types->language);
    *is_weak = reading->is_library_function
                   ? is_foreign && scope->call_depth
                   : is_foreign || (scope->call_depth && is_alias(types, name, type));
    if (is_foreign && !reading->is_library_function)
        return type_is_pointer(type) ? expression_anonymous(reading->expressions, type)
                                     : expression_anonymous_object(reading->expressions, type);
    // Go describes a variable that it moved to the heap by a pointer called "&name".
    if (name[0] == '&')
        return expression_address(
            reading->expressions,
            expression_variable(reading->expressions, name + 1, type_target(types, type)));
    return expression_variable(reading->expressions, name, type);
}

static void add_variable(struct reading *reading, const struct scope *scope, Dwarf_Die die)
{
    struct binding binding = {.scope = scope->id};
    if (!die_has(die, DW_AT_location) || die_fixed_address(reading->reader, die)) {
        if (die_has(die, DW_AT_location) || die_has(die, DW_AT_declaration))
            vector_push(&reading->globals->variables, die);
        return;
    }
    binding.content = read_variable(reading, scope, die, &binding.is_weak);
    struct die_location location = {0};
    while (binding.content && reading->location_count++ < MAX_LOCATIONS &&
           die_next_location(reading->reader, die, DW_AT_location, &location)) {
        bool is_everywhere = location.end == UINT64_MAX;
        binding.size = binding.content->type->size;
        binding.first_instruction =
            instructions_before(reading->graph, is_everywhere ? scope->start : location.start);
        binding.end_instruction =
            instructions_before(reading->graph, is_everywhere ? scope->end : location.end);
        binding.needs_scope = is_everywhere;
        if (binding.first_instruction < binding.end_instruction)
            add_pieces(reading, binding, &location);
    }
}

static bool is_library_call(const struct debug_scope *call)
{
    const char *file = call ? debug_scope_declaration(call).file : NULL;
    return file && source_is_system(file);
}

// `scope` begins as a copy of the one around it.
static void add_scope(struct reading *reading, struct scope scope, Dwarf_Die die)
{
    struct range_table *ranges = &reading->scope_ranges;
    size_t first_range = ranges->count;
    scope.id = reading->bindings->scope_ends.count;
    die_add_ranges(reading->reader, die, ranges, scope.id);
    bool is_call = die_tag(die) == DW_TAG_inlined_subroutine;
    if (scope.depth++ > MAX_SCOPE_DEPTH || (is_call && ranges->count == first_range))
        return;
    for (size_t i = first_range; i < ranges->count; i++) {
        const struct address_range *range = &ranges->items[i];
        scope.start = i == first_range ? range->start : MINIMUM(scope.start, range->start);
        scope.end = i == first_range ? range->end : MAXIMUM(scope.end, range->end);
    }
    if (is_call) {
        struct debug_location at = debug_info_location(reading->globals->image, scope.start);
        scope.is_library = is_library_call(location_seen_from(at, ++scope.call_depth).scope);
    }
    vector_push(&reading->bindings->scope_ends, 0);
    die_each_child(child, die)
    {
        switch (die_tag(child)) {
        case DW_TAG_variable:
        case DW_TAG_formal_parameter: add_variable(reading, &scope, child); break;
        case DW_TAG_lexical_block:
        case DW_TAG_inlined_subroutine: add_scope(reading, scope, child); break;
        default: break;
        }
    }
    reading->bindings->scope_ends.items[scope.id] = reading->bindings->scope_ends.count;
}

static void read_frame_base(struct reading *reading, Dwarf_Die function)
{
    struct die_location base = {0};
    if (!die_next_location(reading->reader, function, DW_AT_frame_base, &base) ||
        base.end != UINT64_MAX)
        return;
    // LLVM adds a constant where the stack pointer moves within the function.
    bool adds = base.count == 3 && base.operations[1].atom == DW_OP_consts &&
                base.operations[2].atom == DW_OP_plus;
    if (base.count == 1 || adds)
        reading->frame_base = place_of(reading, base.operations);
    if (adds)
        reading->frame_base.offset += (int32_t)base.operations[1].number;
}

void bindings_read(struct bindings *bindings, struct globals *globals,
                   const struct flow_graph *graph, const struct debug_scope *function,
                   Dwarf_Die die)
{
    struct reading reading = {.bindings = bindings,
                              .globals = globals,
                              .expressions = globals->expressions,
                              .reader = globals->expressions->types.reader,
                              .graph = graph,
                              .is_library_function = is_library_call(function)};
    read_frame_base(&reading, die);
    add_scope(&reading, (struct scope){.is_library = reading.is_library_function}, die);

    range_table_finish(&reading.scope_ranges, HIGHEST_OWNER);
    bindings->innermost_scope = allocate_ids(graph->instructions.count);
    vector_each(instruction, &graph->instructions)
        bindings->innermost_scope[vector_index(&graph->instructions, instruction)] =
            range_table_find(&reading.scope_ranges, instruction->address);
    vector_deinit(&reading.scope_ranges);
}

void bindings_deinit(struct bindings *bindings)
{
    vector_deinit(&bindings->in_registers);
    vector_deinit(&bindings->in_memory);
    vector_deinit(&bindings->scope_ends);
    free(bindings->innermost_scope);
}
