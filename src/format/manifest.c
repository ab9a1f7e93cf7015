#include "format/manifest.h"

#include "base/lines.h"
#include "base/text.h"

#include <ctype.h>

#define MAGIC "hotloop-archive "

static const struct field {
    const char *name;
    size_t offset;
    bool is_number;
} fields[] = {
    {"input", offsetof(struct finding, key.input), true},
    {"object", offsetof(struct finding, key.object)},
    {"build", offsetof(struct finding, key.build)},
    {"name", offsetof(struct finding, key.name)},
    {"path", offsetof(struct finding, path)},
    {"modified", offsetof(struct finding, modified), true},
    {"problem-code", offsetof(struct finding, problem_code)},
    {"problem", offsetof(struct finding, problem)},
    {"detail", offsetof(struct finding, detail)},
    {"address", offsetof(struct finding, address), true},
    {"installed", offsetof(struct finding, installed)},
    {"interpreter", offsetof(struct finding, interpreter)},
    {"member", offsetof(struct finding, member)},
    {"size", offsetof(struct finding, size), true},
};

static void write_field(const struct finding *finding, const struct field *field,
                        struct buffer *text)
{
    const void *value = (const char *)finding + field->offset;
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

void manifest_write(const finding_list *findings, struct buffer *text)
{
    buffer_add_format(text, MAGIC "%d\n", MANIFEST_VERSION);
    vector_each(finding, findings) {
        buffer_add_string(text, finding->key.kind);
        for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
            write_field(finding, &fields[i], text);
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
static bool read_field(char *value, struct finding *finding)
{
    const char *name = strsep(&value, "=");
    for (size_t i = 0; value && i < ARRAY_LENGTH(fields); i++) {
        if (!text_equals(name, fields[i].name))
            continue;
        void *place = (char *)finding + fields[i].offset;
        if (fields[i].is_number)
            return read_number(value, place);
        *(const char **)place = value;
        return unescape(value);
    }
    return value;
}

static bool is_coherent(const struct finding *finding)
{
    const char *kind = finding->key.kind, *code = finding->problem_code;
    if (!*kind)
        return false;
    if (code && code[strspn(code, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return false;
    return !code == !finding->problem && (!finding->member || finding->path) &&
           finding->key.input <= UINT32_MAX;
}

static bool read_finding(char *line, struct finding *finding)
{
    finding->key.kind = strsep(&line, "\t");
    while (line)
        if (!read_field(strsep(&line, "\t"), finding))
            return false;
    return is_coherent(finding);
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
                            finding_list *findings)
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
    for (size_t number = 2; text.size && findings->count <= most; number++) {
        char *line = copy_line(&text, arena);
        if (!line || (*line && !read_finding(line, vector_push(findings, (struct finding){0}))))
            return damaged_at(number);
    }
    return NULL;
}
