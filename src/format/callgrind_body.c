// The names, costs and branches of a Callgrind file.
#include "format/branch.h"
#include "format/callgrind_parser.h"

// Callgrind adds the depth of recursion and the callers to a name, as in "f'2'main". A quote in
// brackets is the name's own, as in "Parser<'a>::next".
static struct bytes without_context(struct bytes name)
{
    int depth = 0;
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = name.data[i];
        depth += (byte == '<' || byte == '(' || byte == '{') -
                 (byte == '>' || byte == ')' || byte == '}');
        if (byte == '\'' && depth <= 0 && i > 0 && !strchr(": &", name.data[i - 1]))
            return (struct bytes){name.data, i};
    }
    return name;
}

static struct error *read_name(struct parser *parser, struct bytes text, enum name_kind kind,
                               const char **name)
{
    text = without_leading_blanks(text);
    struct alias alias = {kind};
    struct bytes rest = text;
    bool has_alias =
        take_prefix(&rest, "(") && take_count(&rest, &alias.number) && take_prefix(&rest, ")");
    text = has_alias ? without_leading_blanks(rest) : text;
    if (has_alias && !text.size) {
        __auto_type known = map_find(&parser->aliases, alias);
        if (!known)
            return error_create("(%ju) was not given a name", (uintmax_t)alias.number);
        *name = known->name;
        return NULL;
    }
    *name = pooled(parser, kind == NAME_OF_FUNCTION ? without_context(text) : text);
    if (has_alias)
        map_entry(&parser->aliases, alias)->name = *name;
    return NULL;
}

static ALWAYS_INLINE bool take_position(const struct parser *parser, struct bytes *text,
                                        uint64_t *position)
{
    for (size_t i = 0; i < SUBPOSITIONS; i++) {
        if (!parser->has_subposition[i]) {
            position[i] = 0;
            continue;
        }
        *text = without_leading_blanks(*text);
        uint8_t sign = text->size ? text->data[0] : 0;
        bool is_relative = sign == '+' || sign == '-' || sign == '*';
        *text = bytes_from(*text, is_relative);
        uint64_t number = 0;
        if (sign != '*' && !take_count(text, &number))
            return false;
        position[i] = (is_relative ? parser->last[i] : 0) + (sign == '-' ? -number : number);
    }
    return true;
}

struct error *callgrind_read_cost_line(struct parser *parser, struct bytes text)
{
    struct callgrind_file *file = parser->file;
    struct part *part = &parser->part;
    if (!part->events.count)
        return error_create("costs come before the line \"events:\"");
    // Valgrind writes the next line relative to the one before a branch, against its own manual.
    uint64_t of_branch[SUBPOSITIONS];
    uint64_t *at = parser->branch.kind && parser->is_by_valgrind ? of_branch : parser->last;
    if (!take_position(parser, &text, at))
        return error_create("this is no position");
    if (parser->scope_id == NO_ID)
        parser->scope_id = map_intern(&file->scopes, parser->scope);
    uint32_t position = file->positions.count;
    vector_push(&file->positions,
                (struct callgrind_position){.address = at[AT_ADDRESS],
                                            .line = MINIMUM(at[AT_LINE], UINT32_MAX),
                                            .scope = parser->scope_id});
    part->has_body = true;

    struct callgrind_branch branch = parser->branch;
    parser->branch = (struct callgrind_branch){0};
    branch.from = position;
    if (branch.count)
        vector_push(&file->branches, branch);
    if (branch.kind == BRANCH_CALL) // its costs are the callee's
        return NULL;
    for (size_t column = 0; text.size; column++) {
        uint64_t count = 0;
        if (column == part->events.count || !take_cost(&text, &count))
            return error_create("the costs do not fit the line \"events:\"");
        part->sums[column] = saturating_add(part->sums[column], count);
        if (count)
            vector_push(&file->costs, (struct callgrind_cost){.position = position,
                                                              .event = part->events.items[column],
                                                              .count = count});
    }
    return NULL;
}

// The specification has "jcnd=EXECUTED TAKEN", and Callgrind writes "jcnd=TAKEN/EXECUTED".
static struct error *read_branch(struct parser *parser, struct bytes text, enum branch_kind kind)
{
    uint64_t count = 0, executed = 0, target[SUBPOSITIONS];
    bool is_valid = take_count(&text, &count);
    if (is_valid && kind == BRANCH_CONDITIONAL)
        is_valid = take_count(&text, take_prefix(&text, "/") ? &executed : &count);
    if (!is_valid || !take_position(parser, &text, target))
        return error_create("a branch needs a count and a target");
    bool is_call = kind == BRANCH_CALL;
    parser->branch = (struct callgrind_branch){.to_object = is_call && parser->called_object
                                                                ? parser->called_object
                                                                : parser->scope.object,
                                               .to = target[AT_ADDRESS],
                                               .count = count,
                                               .kind = kind};
    if (is_call)
        parser->called_object = NULL;
    parser->file->has_jumps |= !is_call;
    return NULL;
}

struct error *callgrind_read_body_line(struct parser *parser, struct bytes key, struct bytes value)
{
    if (is_word(key, "jcnd"))
        return read_branch(parser, value, BRANCH_CONDITIONAL);
    if (is_word(key, "jump"))
        return read_branch(parser, value, BRANCH_JUMP);
    if (is_word(key, "calls"))
        return read_branch(parser, value, BRANCH_CALL);

    // A name that is of no use here may still define an alias.
    const char *unused = NULL;
    if (is_word(key, "cfn") || is_word(key, "jfn") || is_word(key, "frfn"))
        return read_name(parser, value, NAME_OF_FUNCTION, &unused);
    if (is_word(key, "cfi") || is_word(key, "cfl") || is_word(key, "jfi"))
        return read_name(parser, value, NAME_OF_FILE, &unused);
    if (is_word(key, "cob"))
        return read_name(parser, value, NAME_OF_OBJECT, &parser->called_object);

    struct callgrind_scope *scope = &parser->scope;
    parser->scope_id = NO_ID;
    if (is_word(key, "fi") || is_word(key, "fe"))
        return read_name(parser, value, NAME_OF_FILE, &scope->file);
    if (is_word(key, "ob"))
        return read_name(parser, value, NAME_OF_OBJECT, &scope->object);
    if (is_word(key, "fn"))
        return read_name(parser, value, NAME_OF_FUNCTION, &scope->function);
    if (!is_word(key, "fl"))
        return NULL;
    TRY(read_name(parser, value, NAME_OF_FILE, &scope->file));
    if (parser->file->creator) // Cachegrind names none, and writes this for inlined code too
        scope->function_file = scope->file;
    return NULL;
}
