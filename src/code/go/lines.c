#include "code/go/lines.h"

#include "base/sort.h"
#include "code/dwarf/scopes.h"

// A value table, decoded so that it can be searched.
struct values {
    struct value_run {
        uint64_t end;
        int32_t value;
    } * items;
    size_t count, capacity;
};

struct go_function_lines {
    struct go_function function;
    struct values files, lines, inlining;
    MAP(struct {
        int32_t key; // from `inlining`, which is negative for the function itself
        const struct debug_scope *scope;
    }) scopes;
};

struct reader {
    const struct go_table *table;
    const struct elf_file *file;
    struct dwarf_context *context;
    struct arena *arena;
    struct go_function_lines *lines;
};

void go_lines_deinit(struct go_lines *lines)
{
    vector_each(entry, &lines->functions) {
        vector_deinit(&entry->lines->files);
        vector_deinit(&entry->lines->lines);
        vector_deinit(&entry->lines->inlining);
        map_deinit(&entry->lines->scopes);
    }
    map_deinit(&lines->functions);
    arena_deinit(&lines->arena);
}

static struct values decode(const struct go_table *table, uint32_t value_table, uint64_t size)
{
    struct values values = {0};
    for (struct go_run run = go_runs(table, value_table);
         run.end < size && go_next_run(table, &run);)
        vector_push(&values, (struct value_run){run.end, run.value});
    return values;
}

static int32_t value_at(const struct values *values, uint64_t offset)
{
    size_t run = count_up_to(values->items, values->count, end, offset);
    return run < values->count ? values->items[run].value : -1;
}

static struct source_position position_at(const struct reader *reader, uint64_t offset)
{
    const struct go_function_lines *lines = reader->lines;
    const char *file =
        go_file_name(reader->table, &lines->function, value_at(&lines->files, offset));
    int32_t line = value_at(&lines->lines, offset);
    if (!file || line < 0)
        return (struct source_position){0};
    return dwarf_position(dwarf_name_source(reader->context, file, NULL, NULL), line, 0, 0);
}

static const struct debug_scope *scope_at(const struct reader *reader, uint64_t offset,
                                          unsigned depth_left);

// The table has no declaration's file, so that of the scope's first instruction stands for it.
static struct source_position declaration_of(const struct reader *reader, int32_t index,
                                             uint32_t line)
{
    uint64_t start = 0;
    vector_each(run, &reader->lines->inlining) {
        if (run->value == index)
            break;
        start = run->end;
    }
    struct source_position first = position_at(reader, index < 0 ? 0 : start);
    return (struct source_position){first.file, line || index >= 0 ? line : first.line};
}

static const struct debug_scope *make_scope(const struct reader *reader, int32_t index,
                                            unsigned depth_left)
{
    const struct go_function *function = &reader->lines->function;
    struct debug_scope scope = {.id = function->start << 24 | (index + 1U) | 1ULL << 63};
    struct go_inlined_call call = {function->name, .first_line = function->first_line};
    if (index >= 0) {
        struct bytes calls = elf_file_bytes_at(reader->file, function->inlined_calls);
        if (!function->inlined_calls || !depth_left ||
            !go_read_inlined_call(reader->table, calls, index, &call) ||
            call.call_offset >= function->size)
            return NULL;
        scope.caller = scope_at(reader, call.call_offset, depth_left - 1);
        if (!scope.caller || scope.caller->depth >= MAX_INLINING_DEPTH)
            return NULL;
        scope.call = position_at(reader, call.call_offset);
        scope.depth = scope.caller->depth + 1;
    }
    return debug_scope_create(reader->arena, scope, call.name,
                              declaration_of(reader, index, call.first_line));
}

static const struct debug_scope *scope_at(const struct reader *reader, uint64_t offset,
                                          unsigned depth_left)
{
    int32_t index = MAXIMUM(value_at(&reader->lines->inlining, offset), -1);
    uint32_t id = map_intern(&reader->lines->scopes, index);
    if (!reader->lines->scopes.items[id].scope) {
        const struct debug_scope *scope = make_scope(reader, index, depth_left);
        reader->lines->scopes.items[id].scope = scope;
    }
    return reader->lines->scopes.items[id].scope;
}

struct debug_location go_lines_find(struct go_lines *lines, struct dwarf_context *context,
                                    const struct elf_file *file, const struct go_table *table,
                                    code_address address)
{
    struct go_function function;
    if (!go_table_find(table, address, &function))
        return (struct debug_location){0};
    pthread_mutex_lock(&lines->lock);
    struct go_function_lines **known = &map_entry(&lines->functions, function.start)->lines;
    if (!*known) {
        *known = arena_allocate(&lines->arena, 1, sizeof **known);
        **known =
            (struct go_function_lines){.function = function,
                                       .files = decode(table, function.files, function.size),
                                       .lines = decode(table, function.lines, function.size),
                                       .inlining = decode(table, function.inlining, function.size)};
    }
    struct reader reader = {
        .table = table, .file = file, .context = context, .arena = &lines->arena, .lines = *known};
    uint64_t offset = address - function.start;
    struct debug_location location = {position_at(&reader, offset),
                                      scope_at(&reader, offset, MAX_INLINING_DEPTH)};
    pthread_mutex_unlock(&lines->lock);
    return location;
}
