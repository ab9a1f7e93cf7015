#include "format/jit/garbled_files.h"

#include "format/jit/v8_name.h"

struct script_entry {
    struct script_position {
        const char *script; // NULL for any whose path has this length
        uint64_t length;
        uint32_t line, column; // a column of zero stands for any
    } key;
    const char *script; // the last that fitted
    bool is_ambiguous;
};

void garbled_files_deinit(struct garbled_files *scripts)
{
    string_pool_deinit(&scripts->paths);
    map_deinit(&scripts->entries);
}

static void add_position(struct garbled_files *scripts, struct script_position position)
{
    const char *script = position.script;
    map_entry(&scripts->entries, position)->script = script;
    position.script = NULL;
    struct script_entry *any = map_entry(&scripts->entries, position);
    any->is_ambiguous |= any->script && any->script != script;
    any->script = script;
}

void garbled_files_learn(struct garbled_files *scripts, struct jitdump_dialect dialect,
                         const uint8_t *record, const char *name, uint64_t size)
{
    struct v8_name parts;
    if (!v8_name_parse(name, &parts) || *parts.tier != V8_BASELINE_TIER)
        return;
    SCOPED_VECTOR jitdump_lines lines = {0};
    jitdump_read_lines(dialect, record, name, size, &lines);
    struct bytes path = v8_script_path(parts.script);
    struct script_position position = {
        .script = string_pool_add(&scripts->paths, (const char *)path.data, path.size),
        .length = parts.script.size};
    vector_each(line, &lines) {
        position.line = line->line;
        position.column = 0;
        add_position(scripts, position);
        position.column = line->column;
        add_position(scripts, position);
    }
}

static const struct script_entry *find(struct garbled_files *scripts,
                                       struct script_position position, const char *script)
{
    position.script = script;
    return map_find(&scripts->entries, position);
}

struct bytes garbled_files_find(struct garbled_files *scripts, const struct jitdump_line *line)
{
    struct bytes guess = line->file; // the function's own script, if that has the right length
    const char *own =
        guess.size ? string_pool_add(&scripts->paths, (const char *)guess.data, guess.size) : NULL;
    const uint32_t columns[] = {line->column, 0};
    for (size_t i = 0; i < ARRAY_LENGTH(columns); i++) {
        struct script_position position = {
            .length = line->garbled_length, .line = line->line, .column = columns[i]};
        if (own && find(scripts, position, own))
            return guess;
        // Scripts share many lines, so another one is taken only for its very column.
        const struct script_entry *any = find(scripts, position, NULL);
        if (any)
            return any->is_ambiguous || !columns[i] ? (struct bytes){0}
                                                    : bytes_of_text(any->script);
    }
    return guess;
}
