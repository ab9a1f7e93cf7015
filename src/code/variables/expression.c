#include "code/variables/expression.h"

enum {
    MAX_STEPS = 24, // in one expression
    MAX_TRIES = 256 // of members, for one access: nested unions multiply them
};

void expressions_deinit(struct expressions *all)
{
    map_deinit(&all->known);
    string_pool_deinit(&all->names);
    types_deinit(&all->types);
}

static const struct expression *intern(struct expressions *all, struct expression expression)
{
    unsigned steps = 0;
    for (const struct expression *inner = expression.operand; inner; inner = inner->operand)
        steps++;
    if (steps > MAX_STEPS)
        return NULL;
    const struct expression **kept = &map_entry(&all->known, expression)->kept;
    if (!*kept)
        *kept = memcpy(arena_allocate(&all->types.arena, 1, sizeof expression), &expression,
                       sizeof expression);
    return *kept;
}

static const struct expression *apply(struct expressions *all, enum expression_kind kind,
                                      const struct expression *operand, struct type *type)
{
    return operand
               ? intern(all, (struct expression){.kind = kind, .operand = operand, .type = type})
               : NULL;
}

const struct expression *expression_variable(struct expressions *all, const char *name,
                                             struct type *type)
{
    return intern(all, (struct expression){.kind = EXPRESSION_VARIABLE,
                                           .name = string_pool_add_string(&all->names, name),
                                           .type = type});
}

const struct expression *expression_address(struct expressions *all,
                                            const struct expression *object)
{
    return object
               ? apply(all, EXPRESSION_ADDRESS, object, type_pointer_to(&all->types, object->type))
               : NULL;
}

const struct expression *expression_anonymous(struct expressions *all, struct type *pointer)
{
    struct type *target = type_target(&all->types, pointer);
    if (target->kind != TYPE_RECORD || !target->name)
        return NULL;
    return intern(all, (struct expression){.kind = EXPRESSION_ANONYMOUS,
                                           .name = target->name,
                                           .type = type_pointer_to(&all->types, target)});
}

const struct expression *expression_anonymous_object(struct expressions *all, struct type *type)
{
    if (type->kind != TYPE_RECORD || type->container)
        return NULL;
    return apply(all, EXPRESSION_TARGET,
                 expression_anonymous(all, type_pointer_to(&all->types, type)), type);
}

const struct expression *expression_root(const struct expression *expression)
{
    while (expression->operand)
        expression = expression->operand;
    return expression;
}

bool expression_is_named(const struct expression *expression)
{
    return expression_root(expression)->kind == EXPRESSION_VARIABLE;
}

const struct expression *expression_common(struct expressions *all, const struct expression *a,
                                           const struct expression *b)
{
    if (a == b)
        return a;
    if (!a->operand || !b->operand || a->name != b->name || a->type != b->type ||
        (a->kind == EXPRESSION_ADDRESS) != (b->kind == EXPRESSION_ADDRESS))
        return NULL;
    struct expression common = b->kind == EXPRESSION_ELEMENT ? *b : *a;
    common.operand = expression_common(all, a->operand, b->operand);
    return common.operand ? intern(all, common) : NULL;
}

// The search for the part that one access touches.
struct search {
    struct expressions *all;
    uint64_t size;
    unsigned tries;
};

static const struct expression *find_part(struct search *search, const struct expression *object,
                                          struct type *type, struct displacement at);

static bool is_open_ended(const struct type *type)
{
    return type->kind == TYPE_ARRAY && type->size <= type->target->size;
}

// Of `int items[]`, or the older `int items[1]`, at the end of a struct. Otherwise NULL.
static const struct member *flexible_member(struct types *types, struct type *type)
{
    const struct member *members = type->kind == TYPE_RECORD ? type_members(types, type) : NULL;
    const struct member *last = type->member_count ? &members[type->member_count - 1] : NULL;
    return members && last && last->offset && is_open_ended(last->type) ? last : NULL;
}

static const struct expression *find_in_element(struct search *search,
                                                const struct expression *array, struct type *type,
                                                struct displacement at)
{
    const struct expression *element = apply(search->all, EXPRESSION_ELEMENT, array, type);
    if (!element || !type->size || type->size > INT64_MAX)
        return element;
    int64_t rest = at.offset % (int64_t)type->size;
    at.offset = rest < 0 ? rest + (int64_t)type->size : rest;
    at.step = at.step % type->size ? at.step : 0;
    return find_part(search, element, type, at) ?: element;
}

static const struct expression *find_in_member(struct search *search,
                                               const struct expression *object,
                                               const struct member *member, struct displacement at)
{
    struct types *types = &search->all->types;
    at.offset -= (int64_t)member->offset;
    if (member->is_bit_field)
        at.offset = 0;
    if (!member->name)
        return find_part(search, object, member->type, at);
    struct expression part = {.kind = EXPRESSION_MEMBER,
                              .operand = object,
                              .name = member->name,
                              .type = member->type,
                              .container = object->type->container ?: object->container};
    // The user's own type ends the library's part, as in Cell<Point>.
    const struct expression *outer = object;
    while (outer->container && !outer->type->container)
        outer = outer->operand;
    struct type *argument = part.container ? type_target(types, outer->type) : NULL;
    if (!object->type->container && object->type == argument)
        part.container = CONTAINER_NONE;
    // Rust's Vec keeps its pointer as one to bytes.
    for (; types->language == LANGUAGE_RUST && part.type->kind == TYPE_POINTER && outer;
         outer = outer->container ? outer->operand : NULL) {
        if (outer->type->container == CONTAINER_SEQUENCE) {
            argument = type_target(types, outer->type);
            part.container = CONTAINER_SEQUENCE;
            part.type = argument->kind ? type_pointer_to(types, argument) : part.type;
            break;
        }
    }
    const struct expression *kept = intern(search->all, part);
    return kept ? find_part(search, kept, kept->type, at) : NULL;
}

// Where members overlap, as in a union, one counts only if no other has the size of the access.
static const struct expression *find_in_record(struct search *search,
                                               const struct expression *object, struct type *type,
                                               struct displacement at)
{
    const struct member *members = type_members(&search->all->types, type);
    const struct member *flexible = flexible_member(&search->all->types, type);
    const struct expression *any = NULL, *exact = NULL;
    unsigned any_count = 0, exact_count = 0;
    for (const struct member *member = members; member < members + type->member_count; member++) {
        uint64_t inside = at.offset - member->offset;
        bool holds = member->is_bit_field
                         ? inside < member->size || -inside < search->size
                         : inside < member->size || (member == flexible && (int64_t)inside >= 0);
        const struct expression *part = holds && search->tries++ < MAX_TRIES
                                            ? find_in_member(search, object, member, at)
                                            : NULL;
        if (!part)
            continue;
        any = part, any_count++;
        if (part->type->size == search->size && !member->is_bit_field)
            exact = part, exact_count++;
    }
    if (any_count == 1 || exact_count == 1)
        return any_count == 1 ? any : exact;
    return any_count && type == object->type ? object : NULL;
}

// `type` is the object's own, or that of a base class or an anonymous member.
static const struct expression *find_part(struct search *search, const struct expression *object,
                                          struct type *type, struct displacement at)
{
    switch (type->kind) {
    case TYPE_ARRAY:
        // Compilers fold the constant of b[i - 1] into the address, which then lies in the end of
        // whatever comes before b.
        if (at.step && !is_open_ended(type) && at.offset > (int64_t)(type->size / 2))
            return NULL;
        return at.step || type->target->kind ? find_in_element(search, object, type->target, at)
                                             : object;
    case TYPE_RECORD:
        if (!at.offset && !at.step && search->size >= type->size && type == object->type &&
            !flexible_member(&search->all->types, type) && type->member_count > 1)
            return object;
        return find_in_record(search, object, type, at);
    default: return at.step || (type->size && (uint64_t)at.offset >= type->size) ? NULL : object;
    }
}

const struct expression *expression_within(struct expressions *all, const struct expression *object,
                                           struct displacement at, uint64_t size)
{
    bool is_outside = object->type->size && (uint64_t)at.offset >= object->type->size;
    if (is_outside && !at.step && !flexible_member(&all->types, object->type))
        return NULL;
    const struct expression *part =
        find_part(&(struct search){all, size}, object, object->type, at);
    return part || at.step ? part : object;
}

// Whether the source would write p[i], and not *p.
static bool is_indexed(struct types *types, struct type *pointer, struct displacement at)
{
    struct type *target = type_target(types, pointer);
    if (pointer->kind == TYPE_REFERENCE || types->language == LANGUAGE_GO)
        return false;
    if (target->kind == TYPE_ARRAY)
        return types->language == LANGUAGE_C;
    if (target->kind != TYPE_RECORD)
        return at.offset || at.step;
    // At a fixed distance past the end of a struct, there may be a larger one that it was cast to.
    return at.step && target->size && at.step % target->size == 0 &&
           !flexible_member(types, target);
}

const struct expression *expression_behind(struct expressions *all,
                                           const struct expression *pointer, struct displacement at,
                                           uint64_t size)
{
    if (pointer->kind == EXPRESSION_ADDRESS)
        return expression_within(all, pointer->operand, at, size);
    struct search search = {all, size};
    struct type *type = type_target(&all->types, pointer->type);
    if (pointer->container == CONTAINER_SEQUENCE || is_indexed(&all->types, pointer->type, at))
        return find_in_element(&search, pointer, type, at);
    const struct expression *target = apply(all, EXPRESSION_TARGET, pointer, type);
    return target ? find_part(&search, target, type, at) : NULL;
}
