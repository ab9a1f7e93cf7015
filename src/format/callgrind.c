#include "format/callgrind.h"

#include "base/text.h"
#include "format/callgrind_parser.h"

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
    if (is_word(key, "creator")) {
        file->creator = pooled(parser, value);
        parser->is_by_valgrind = text_matches(file->creator, "callgrind-[0-9]*");
    } else if (is_word(key, "cmd"))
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
        return callgrind_read_cost_line(parser, line);
    if (take_prefix(&line, "="))
        return callgrind_read_body_line(parser, key, line);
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
