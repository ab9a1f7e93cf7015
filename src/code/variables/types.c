#include "code/variables/types.h"

#include "base/text.h"

enum {
    MAX_NESTING = 32, // of typedefs, arrays and variants, which damage can make endless
    // gfortran's array descriptor
    DESCRIPTOR_SIZE = 40,
    DIMENSION_SIZE = 24
};

static const struct {
    enum language language;
    enum container container;
    const char *prefixes[12];
} containers[] = {
    {LANGUAGE_C,
     CONTAINER_SEQUENCE,
     {"vector<", "array<", "span<", "valarray<", "basic_string<", "basic_string_view<"}},
    {LANGUAGE_C,
     CONTAINER_POINTER,
     {"unique_ptr<", "shared_ptr<", "__normal_iterator<", "__wrap_iter<"}},
    {LANGUAGE_C, CONTAINER_WRAPPER, {"atomic<", "__atomic_base<"}},
    {LANGUAGE_RUST,
     CONTAINER_SEQUENCE,
     {"Vec<", "VecDeque<", "&[", "&mut [", "&str", "*const [", "*mut [", "alloc::boxed::Box<[",
      "Box<[", "Iter<", "IterMut<"}},
    {LANGUAGE_RUST, CONTAINER_POINTER, {"NonNull<", "Unique<"}},
    {LANGUAGE_RUST,
     CONTAINER_WRAPPER,
     {"Option<", "Atomic", "Cell<", "UnsafeCell<", "Wrapping<", "MaybeUninit<", "ManuallyDrop<"}},
    {LANGUAGE_GO, CONTAINER_SEQUENCE, {"[]"}},
    {LANGUAGE_GO, CONTAINER_WRAPPER, {"sync/atomic."}},
};

static enum container container_named(enum language language, const char *name)
{
    if ((language == LANGUAGE_GO && text_equals(name, "string")) ||
        (language == LANGUAGE_RUST && text_equals(name, "String")))
        return CONTAINER_SEQUENCE;
    for (size_t i = 0; i < ARRAY_LENGTH(containers); i++)
        for (const char *const *prefix = containers[i].prefixes; *prefix; prefix++)
            if (containers[i].language == language && text_starts_with(name, *prefix))
                return containers[i].container;
    return CONTAINER_NONE;
}

enum language language_of_unit(Dwarf_Die root)
{
    switch (die_number(root, DW_AT_language, DW_LANG_C)) {
    case DW_LANG_Rust: return LANGUAGE_RUST;
    case DW_LANG_Go: return LANGUAGE_GO;
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08: return LANGUAGE_FORTRAN;
    default: return LANGUAGE_C;
    }
}

void types_deinit(struct types *types)
{
    map_deinit(&types->known);
    arena_deinit(&types->arena);
}

static struct type *read_type(struct types *types, Dwarf_Die die, unsigned depth);

static struct type *type_within(struct types *types, Dwarf_Die die, unsigned depth)
{
    return read_type(types, die_reference(types->reader, die, DW_AT_type), depth + 1);
}

struct type *type_of(struct types *types, Dwarf_Die die)
{
    return type_within(types, die, 0);
}

struct type *type_pointer_to(struct types *types, struct type *type)
{
    if (!type->pointer) {
        type->pointer = arena_allocate(&types->arena, 1, sizeof *type);
        *type->pointer = (struct type){.kind = TYPE_POINTER, .size = POINTER_SIZE, .target = type};
    }
    return type->pointer;
}

struct type *type_of_size(struct types *types, uint64_t size)
{
    struct type *type = arena_allocate(&types->arena, 1, sizeof *type);
    *type = (struct type){.kind = TYPE_ARRAY, .size = size, .target = &types->unknown};
    return type;
}

// Zero if it is not a constant.
static uint64_t dimension_length(const struct types *types, Dwarf_Die range)
{
    uint64_t first = die_number(range, DW_AT_lower_bound, types->language == LANGUAGE_FORTRAN);
    return die_number(range, DW_AT_count,
                      die_number(range, DW_AT_upper_bound, first - 1) - first + 1);
}

// A Fortran array that is allocatable, or of assumed shape, is much like a C++ vector.
static void make_descriptor(struct types *types, struct type *type)
{
    type->kind = TYPE_RECORD;
    type->container = CONTAINER_SEQUENCE;
    type->size = DESCRIPTOR_SIZE + DIMENSION_SIZE * type->rank;
    type->is_expanded = true;
    type->member_count = 1;
    type->members = arena_allocate(&types->arena, 1, sizeof *type->members);
    *type->members = (struct member){
        .name = "base_addr", .type = type_pointer_to(types, type->target), .size = POINTER_SIZE};
}

static void read_array(struct types *types, struct type *type, unsigned depth)
{
    type->kind = TYPE_ARRAY;
    type->target = type_within(types, type->die, depth);
    type->size = type->target->size;
    die_each_child(range, type->die)
    {
        type->rank++;
        type->size *= dimension_length(types, range);
    }
    if (die_has(type->die, DW_AT_data_location))
        make_descriptor(types, type);
    else if (die_has(type->die, DW_AT_GNU_vector))
        type->kind = TYPE_SCALAR;
}

static struct type *make_type(struct types *types, Dwarf_Die die, unsigned depth)
{
    struct type *type = arena_allocate(&types->arena, 1, sizeof *type);
    *type = (struct type){.kind = TYPE_SCALAR,
                          .name = die_string(types->reader, die, DW_AT_name),
                          .size = die_number(die, DW_AT_byte_size, 0),
                          .die = die};
    switch (die_tag(die)) {
    case DW_TAG_pointer_type: type->kind = TYPE_POINTER; break;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: type->kind = TYPE_REFERENCE; break;
    case DW_TAG_array_type: read_array(types, type, depth); break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        type->kind = TYPE_RECORD;
        type->container = container_named(types->language, type->name ? type->name : "");
        break;
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type: break;
    default: type->kind = TYPE_UNKNOWN;
    }
    if (type_is_pointer(type))
        type->size = POINTER_SIZE;
    return type;
}

static struct type *read_new_type(struct types *types, Dwarf_Die die, unsigned depth)
{
    if (die_has(die, DW_AT_signature))
        return read_type(types, die_reference(types->reader, die, DW_AT_signature), depth + 1);
    switch (die_tag(die)) {
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type: return type_within(types, die, depth);
    case DW_TAG_typedef: {
        struct type *type = type_within(types, die, depth);
        if (!type->name && type->kind == TYPE_RECORD)
            type->name = die_string(types->reader, die, DW_AT_name);
        return type;
    }
    default: return make_type(types, die, depth);
    }
}

static struct type *read_type(struct types *types, Dwarf_Die die, unsigned depth)
{
    if (!die.addr || depth > MAX_NESTING)
        return &types->unknown;
    const void *key = die.addr;
    __auto_type known = map_find(&types->known, key);
    if (known)
        return known->type;
    struct type *type = read_new_type(types, die, depth);
    return map_entry(&types->known, key)->type = type;
}

struct type *type_target(struct types *types, struct type *type)
{
    if (type->kind == TYPE_RECORD)
        type_members(types, type);
    else if (!type->target && type_is_pointer(type))
        type->target = type_of(types, type->die);
    return type->target ? type->target : &types->unknown;
}

typedef VECTOR(struct member) member_list;

// False if its place is not a constant, as with a virtual base class.
static bool place_member(struct types *types, Dwarf_Die die, struct member *member)
{
    uint64_t bits = die_number(die, DW_AT_bit_size, 0);
    member->offset = die_number(die, DW_AT_data_member_location, UINT64_MAX);
    member->size = member->type->size;
    member->is_bit_field = bits;
    struct die_location location = {0};
    if (!die_has(die, DW_AT_data_member_location))
        member->offset = 0;
    else if (member->offset == UINT64_MAX &&
             die_next_location(types->reader, die, DW_AT_data_member_location, &location) &&
             location.count == 1 && location.operations->atom == DW_OP_plus_uconst)
        member->offset = location.operations->number;
    if (bits) {
        // The older attribute counts from the most significant bit of the storage unit.
        uint64_t unit_end = 8 * (member->offset + die_number(die, DW_AT_byte_size, member->size));
        uint64_t first = die_number(die, DW_AT_data_bit_offset,
                                    unit_end - die_number(die, DW_AT_bit_offset, 0) - bits);
        member->offset = first / 8;
        member->size = (first % 8 + bits + 7) / 8;
    }
    return member->offset != UINT64_MAX;
}

static void add_member(struct types *types, Dwarf_Die die, member_list *members)
{
    struct member member = {.name = die_string(types->reader, die, DW_AT_name),
                            .type = type_of(types, die)};
    bool is_empty = member.type->kind == TYPE_RECORD && member.type->size <= 1 &&
                    (type_members(types, member.type), !member.type->member_count);
    if (!die_has(die, DW_AT_declaration) && !is_empty && place_member(types, die, &member))
        vector_push(members, member);
}

// The variants of a Rust enum overlap, as the members of a union do.
static void add_members(struct types *types, struct type *type, Dwarf_Die parent,
                        member_list *members, unsigned depth)
{
    die_each_child(child, parent)
    {
        int tag = die_tag(child);
        if (tag == DW_TAG_inheritance ||
            (tag == DW_TAG_member && die_tag(parent) != DW_TAG_variant_part))
            add_member(types, child, members);
        else if ((tag == DW_TAG_variant_part || tag == DW_TAG_variant) && depth < MAX_NESTING)
            add_members(types, type, child, members, depth + 1);
        else if (tag == DW_TAG_template_type_parameter && !type->target)
            type->target = type_of(types, child);
    }
}

const struct member *type_members(struct types *types, struct type *type)
{
    if (type->is_expanded)
        return type->members;
    type->is_expanded = true;
    SCOPED_VECTOR member_list members = {0};
    add_members(types, type, type->die, &members, 0);
    type->members = arena_allocate(&types->arena, members.count + 1, sizeof *members.items);
    vector_each(member, &members)
        type->members[type->member_count++] = *member;
    return type->members;
}
