#include "archive/manifest.h"

#include "base/lines.h"
#include "base/text.h"

#include <ctype.h>

#define MAGIC "hotloop-archive "

static const struct field {
    const char *name;
    size_t offset;
    bool is_number;
} fields[] = {
    {"input", offsetof(struct manifest_entry, key.input), true},
    {"object", offsetof(struct manifest_entry, key.object)},
    {"build", offsetof(struct manifest_entry, key.build)},
    {"name", offsetof(struct manifest_entry, key.name)},
    {"path", offsetof(struct manifest_entry, path)},
    {"modified", offsetof(struct manifest_entry, modified), true},
    {"problem-code", offsetof(struct manifest_entry, problem_code)},
    {"problem", offsetof(struct manifest_entry, problem)},
    {"detail", offsetof(struct manifest_entry, detail)},
    {"address", offsetof(struct manifest_entry, address), true},
    {"installed", offsetof(struct manifest_entry, installed)},
    {"interpreter", offsetof(struct manifest_entry, interpreter)},
    {"member", offsetof(struct manifest_entry, member)},
    {"size", offsetof(struct manifest_entry, size), true},
};

int manifest_key_compare(const struct manifest_key *a, const struct manifest_key *b)
{
    int order = strcmp(a->kind, b->kind);
    order = order ? order : COMPARE(a->input, b->input);
    order = order ? order : text_compare(a->object, b->object);
    order = order ? order : text_compare(a->build, b->build);
    return order ? order : text_compare(a->name, b->name);
}

static void write_field(const struct manifest_entry *entry, const struct field *field,
                        struct buffer *text)
{
    const void *value = (const char *)entry + field->offset;
    if (field->is_number ? !*(const uint64_t *)value : !*(const char *const *)value)
        return;
    buffer_add_format(text, "\t%s=", field->name);
    if (field->is_number) {
        buffer_add_decimal(text, *(const uint64_t *)value);
        return;
    }
    for (const char *next = *(const char *const *)value; *next; next++) {
        if (*next == '%' || iscntrl((unsigned char)*next))
            buffer_add_format(text, "%%%02X", (unsigned char)*next);
        else
            buffer_add_char(text, *next);
    }
}

void manifest_write(const manifest_entries *entries, struct buffer *text)
{
    buffer_add_format(text, MAGIC "%d\n", MANIFEST_VERSION);
    vector_each(entry, entries) {
        buffer_add_string(text, entry->key.kind);
        for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
            write_field(entry, &fields[i], text);
        buffer_add_char(text, '\n');
    }
}

static bool read_number(const char *text, uint64_t *number)
{
    return text_take_decimal(&text, UINT64_MAX, number) && !*text;
}

static bool unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; to++) {
        *to = *from++;
        if (*to != '%')
            continue;
        if (!isxdigit((unsigned char)from[0]) || !isxdigit((unsigned char)from[1]))
            return false;
        *to = (char)strtoul((char[]){from[0], from[1], '\0'}, NULL, 16);
        if (!*to)
            return false;
        from += 2;
    }
    *to = '\0';
    return true;
}

// A field that is not known is a later release's, and can be done without.
static bool read_field(char *value, struct manifest_entry *entry)
{
    const char *name = strsep(&value, "=");
    for (size_t i = 0; value && i < ARRAY_LENGTH(fields); i++) {
        if (!text_equals(name, fields[i].name))
            continue;
        void *place = (char *)entry + fields[i].offset;
        if (fields[i].is_number)
            return read_number(value, place);
        *(const char **)place = value;
        return unescape(value);
    }
    return value;
}

static bool is_coherent(const struct manifest_entry *entry)
{
    const char *kind = entry->key.kind, *code = entry->problem_code;
    if (!*kind)
        return false;
    if (code && code[strspn(code, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return false;
    return !code == !entry->problem && (!entry->member || entry->path) &&
           entry->key.input <= UINT32_MAX;
}

static bool read_entry(char *line, struct manifest_entry *entry)
{
    entry->key.kind = strsep(&line, "\t");
    while (line)
        if (!read_field(strsep(&line, "\t"), entry))
            return false;
    return is_coherent(entry);
}

// NULL if it holds a NUL.
static char *copy_line(struct bytes *text, struct arena *arena)
{
    struct bytes line = take_line(text);
    char *copy = arena_copy(arena, line.size ? (const char *)line.data : "", line.size);
    return strlen(copy) == line.size ? copy : NULL;
}

static struct error *damaged_at(size_t line)
{
    return error_create("line %zu of its manifest is damaged; make the archive again", line);
}

struct error *manifest_read(struct bytes text, size_t most, struct arena *arena,
                            manifest_entries *entries)
{
    const char *first = copy_line(&text, arena);
    uint64_t version = 0;
    if (!first || !text_starts_with(first, MAGIC) ||
        !read_number(first + strlen(MAGIC), &version) || !version)
        return damaged_at(1);
    if (version > MANIFEST_VERSION)
        return error_create("is an archive of version %ju, and hotloop " HOTLOOP_VERSION
                            " reads up to version %d; use a newer hotloop",
                            (uintmax_t)version, MANIFEST_VERSION);
    for (size_t number = 2; text.size && entries->count <= most; number++) {
        char *line = copy_line(&text, arena);
        if (!line || (*line && !read_entry(line, vector_push(entries, (struct manifest_entry){0}))))
            return damaged_at(number);
    }
    return NULL;
}
