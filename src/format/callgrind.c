#include "format/callgrind.h"

#include "base/text.h"
#include "format/branch.h"
#include "format/jit/lines.h"

enum name_kind {
    NAME_OF_OBJECT,
    NAME_OF_FILE,
    NAME_OF_FUNCTION
};

enum subposition {
    AT_ADDRESS,
    AT_BLOCK,
    AT_LINE,
    SUBPOSITIONS
};

// What a header says of the lines up to the next header.
struct part {
    id_list events;
    uint64_t sums[CALLGRIND_MAX_EVENTS], summary[CALLGRIND_MAX_EVENTS]; // by column
    struct callgrind_scope scope; // for its process and thread
    bool has_body, has_totals;
};

struct parser {
    struct callgrind_file *file;
    struct string_pool *strings;
    MAP(struct {
        struct alias {
            uint64_t kind, number;
        } key;
        const char *name;
    }) aliases;
    struct part part;
    bool has_subposition[SUBPOSITIONS];
    uint64_t last[SUBPOSITIONS]; // of the last cost line
    struct callgrind_scope scope;
    uint32_t scope_id; // NO_ID until a cost line needs it
    const char *called_object;
    struct callgrind_branch branch; // whose source is on the next line, unless its kind is unknown
};

static bool take_prefix(struct bytes *text, const char *prefix)
{
    if (!bytes_start_with(*text, prefix))
        return false;
    *text = bytes_from(*text, strlen(prefix));
    return true;
}

static ALWAYS_INLINE bool take_count(struct bytes *text, uint64_t *number)
{
    *text = without_leading_blanks(*text);
    return bytes_start_with(*text, "0x") ? take_number(text, 16, number)
                                         : take_number(text, 10, number);
}

static struct bytes take_word(struct bytes *text)
{
    *text = without_leading_blanks(*text);
    struct bytes word = {text->data, 0};
    while (word.size < text->size && !byte_is_blank(text->data[word.size]))
        word.size++;
    *text = bytes_from(*text, word.size);
    return word;
}

static const char *pooled(struct parser *parser, struct bytes text)
{
    text = bytes_before_nul(text);
    return text.size ? string_pool_add(parser->strings, (const char *)text.data, text.size)
                     : string_pool_add_string(parser->strings, CALLGRIND_UNKNOWN);
}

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

// Cachegrind once wrote a full stop for zero.
static ALWAYS_INLINE bool take_cost(struct bytes *text, uint64_t *count)
{
    *count = 0;
    return take_count(text, count) || take_prefix(text, ".");
}

static struct error *read_cost_line(struct parser *parser, struct bytes text)
{
    struct callgrind_file *file = parser->file;
    struct part *part = &parser->part;
    if (!part->events.count)
        return error_create("costs come before the line \"events:\"");
    if (!take_position(parser, &text, parser->last))
        return error_create("this is no position");
    if (parser->scope_id == NO_ID)
        parser->scope_id = map_intern(&file->scopes, parser->scope);
    uint32_t position = file->positions.count;
    vector_push(&file->positions,
                (struct callgrind_position){.address = parser->last[AT_ADDRESS],
                                            .line = MINIMUM(parser->last[AT_LINE], UINT32_MAX),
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

static bool is_word(struct bytes text, const char *word)
{
    return bytes_equal(text, bytes_of_text(word));
}

static struct error *read_body_line(struct parser *parser, struct bytes key, struct bytes value)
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

static void add_unlisted(struct parser *parser)
{
    struct callgrind_file *file = parser->file;
    const struct part *part = &parser->part;
    struct callgrind_scope scope = parser->part.scope;
    scope.object = scope.function = string_pool_add_string(parser->strings, CALLGRIND_UNLISTED);
    scope.file = scope.function_file = string_pool_add_string(parser->strings, CALLGRIND_UNKNOWN);
    for (size_t column = 0; column < part->events.count; column++) {
        if (part->summary[column] <= part->sums[column])
            continue;
        vector_push(&file->costs,
                    (struct callgrind_cost){.position = file->positions.count,
                                            .event = part->events.items[column],
                                            .count = part->summary[column] - part->sums[column]});
        vector_push(&file->positions,
                    (struct callgrind_position){.scope = map_intern(&file->scopes, scope)});
    }
}

// Only Callgrind is known to end each part with its totals.
static void end_part(struct parser *parser)
{
    struct callgrind_file *file = parser->file;
    struct part *part = &parser->part;
    add_unlisted(parser);
    file->is_cut |=
        !part->has_totals && file->creator && text_starts_with(file->creator, "callgrind-");
    vector_deinit(&part->events);
    *part = (struct part){0};
}

static struct error *read_events(struct parser *parser, struct bytes text)
{
    struct callgrind_file *file = parser->file;
    if (parser->part.events.count)
        end_part(parser);
    while (text.size) {
        const char *name = pooled(parser, take_word(&text));
        uint32_t id = 0;
        while (id < file->events.count && file->events.items[id] != name)
            id++;
        if (id == CALLGRIND_MAX_EVENTS || parser->part.events.count == CALLGRIND_MAX_EVENTS)
            return error_create("there are more than %d events", CALLGRIND_MAX_EVENTS);
        if (id == file->events.count)
            vector_push(&file->events, name);
        vector_push(&parser->part.events, id);
    }
    parser->part.scope = parser->scope;
    bool has_addresses = parser->has_subposition[AT_ADDRESS];
    file->has_addresses = has_addresses && (file->has_addresses || !file->part_count);
    file->part_count++;
    return NULL;
}

static struct error *read_subpositions(struct parser *parser, struct bytes text)
{
    static const char *const names[] = {
        [AT_ADDRESS] = "instr", [AT_BLOCK] = "bb", [AT_LINE] = "line"};
    for (size_t i = 0; i < SUBPOSITIONS; i++) {
        text = without_leading_blanks(text);
        parser->has_subposition[i] = take_prefix(&text, names[i]);
    }
    if (parser->file->part_count == 1 && !parser->part.has_body) // the events came first
        parser->file->has_addresses = parser->has_subposition[AT_ADDRESS];
    return text.size ? error_create("positions must be instr, bb or line, in this order") : NULL;
}

static void read_sums(struct bytes text, uint64_t *sums)
{
    for (size_t column = 0; column < CALLGRIND_MAX_EVENTS && take_cost(&text, &sums[column]);)
        column++;
}

static void read_totals(struct parser *parser, struct bytes text)
{
    uint64_t totals[CALLGRIND_MAX_EVENTS] = {0};
    read_sums(text, totals);
    parser->part.has_totals = true;
    parser->file->has_wrong_totals |=
        parser->part.has_body && memcmp(totals, parser->part.sums, sizeof totals) != 0;
}

static struct error *read_header_line(struct parser *parser, struct bytes key, struct bytes value)
{
    struct callgrind_file *file = parser->file;
    uint64_t number = 0;
    if (is_word(key, "events"))
        return read_events(parser, value);
    if (is_word(key, "positions"))
        return read_subpositions(parser, value);
    if (is_word(key, "version") && take_count(&value, &number) && number > 1)
        return error_create("version %ju of the format is unknown", (uintmax_t)number);
    if (is_word(key, "creator"))
        file->creator = pooled(parser, value);
    else if (is_word(key, "cmd"))
        file->command = pooled(parser, value);
    else if (is_word(key, "desc"))
        file->start_count += bytes_start_with(value, "Timerange: Basic block 0 ");
    else if (is_word(key, "summary"))
        read_sums(value, parser->part.summary);
    else if (is_word(key, "totals"))
        read_totals(parser, value);
    else if (is_word(key, "pid") && take_count(&value, &number))
        parser->scope.pid = (int32_t)MINIMUM(number, INT32_MAX);
    else if (is_word(key, "thread") && take_count(&value, &number))
        parser->scope.thread = (int32_t)MINIMUM(number, INT32_MAX);
    parser->scope_id = NO_ID;
    return NULL;
}

static struct bytes take_key(struct bytes *line)
{
    struct bytes key = {line->data, 0};
    while (key.size < line->size && line->data[key.size] >= 'a' && line->data[key.size] <= 'z')
        key.size++;
    *line = bytes_from(*line, key.size);
    return key;
}

static struct error *read_line(struct parser *parser, struct bytes line)
{
    if (!line.size || line.data[0] == '#')
        return NULL;
    struct bytes key = take_key(&line);
    if (!key.size)
        return read_cost_line(parser, line);
    if (take_prefix(&line, "="))
        return read_body_line(parser, key, line);
    if (take_prefix(&line, ":"))
        return read_header_line(parser, key, without_leading_blanks(line));
    return error_create("this is not in Callgrind's format");
}

static struct error *read_lines(struct parser *parser, struct bytes text)
{
    bool ends_with_break = text.size && is_line_break(text.data[text.size - 1]);
    for (uintmax_t number = 1; text.size; number++) {
        struct error *error = read_line(parser, take_trimmed_line(&text));
        if (!error)
            continue;
        bool is_cut = !text.size && !ends_with_break;
        struct error *placed =
            is_cut ? NULL
                   : error_create("line %ju: %s; write the file again", number, error->message);
        parser->file->is_cut = is_cut;
        error_destroy(error);
        return placed;
    }
    return NULL;
}

struct error *callgrind_parse(struct callgrind_file *file, struct bytes text,
                              struct string_pool *strings)
{
    if (text.size >= UINT32_MAX) // so that there is an id for every line
        return error_create("is larger than 4 GiB; have Callgrind write each part to a file");
    // Room that is never used costs nothing, and growing would copy.
    enum {
        USUAL_LEAST_BYTES = 6, // for each line, and for each cost
        MOST_RESERVED = 1 << 24
    };
    vector_reserve(&file->positions, MINIMUM(text.size / USUAL_LEAST_BYTES, MOST_RESERVED));
    vector_reserve(&file->costs, MINIMUM(text.size / USUAL_LEAST_BYTES, MOST_RESERVED));
    const char *unknown = string_pool_add_string(strings, CALLGRIND_UNKNOWN);
    struct parser parser = {.file = file,
                            .strings = strings,
                            .has_subposition[AT_LINE] = true,
                            .scope = {.object = unknown,
                                      .function = unknown,
                                      .function_file = unknown,
                                      .file = unknown},
                            .scope_id = NO_ID};
    struct error *error = read_lines(&parser, without_byte_order_mark(text));
    end_part(&parser);
    map_deinit(&parser.aliases);
    if (!error && !file->events.count)
        return error_create("has no line \"events:\"; let the profiler finish");
    return error;
}

void callgrind_deinit(struct callgrind_file *file)
{
    vector_deinit(&file->events);
    map_deinit(&file->scopes);
    vector_deinit(&file->positions);
    vector_deinit(&file->costs);
    vector_deinit(&file->branches);
}

bool callgrind_recognise(struct bytes start)
{
    static const char *const first_lines[] = {
        "# callgr", "version:", "creator:", "desc:",   "cmd:",
        "pid:",     "part:",    "event:",   "events:", "position"};
    struct bytes text = without_byte_order_mark(start), line;
    do {
        line = take_line(&text);
        for (size_t i = 0; i < ARRAY_LENGTH(first_lines); i++) {
            if (bytes_start_with(line, first_lines[i]))
                return true;
        }
    } while (text.size && (!line.size || line.data[0] == '#'));
    return false;
}

void callgrind_redact(struct bytes text, struct buffer *copy)
{
    for (text = without_byte_order_mark(text); text.size;) {
        struct bytes whole = text, line = take_trimmed_line(&text);
        if (!take_prefix(&line, "cmd:")) {
            buffer_add(copy, whole.data, whole.size - text.size);
            continue;
        }
        buffer_add_string(copy, "cmd: ");
        buffer_add_bytes(copy, take_word(&line));
        buffer_add_string(copy, line.size ? " ...\n" : "\n");
    }
}
