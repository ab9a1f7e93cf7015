#include "cli/option_values.h"

#include "base/text.h"
#include "cli/time_range.h"
#include "format/perf/event_name.h"

#include <errno.h>
#include <unistd.h>

// Every reader has the same parameters, and few need them all.
#define READER(name)                                                                               \
    struct error *name(__attribute__((unused)) const struct option_spec *spec,                     \
                       __attribute__((unused)) const char *value, void *field,                     \
                       __attribute__((unused)) struct arena *arena)

static struct error *refuse(const struct option_spec *spec, const char *value, const char *wanted)
{
    return error_usage("--%s takes %s, not \"%s\"", spec->name, wanted, value);
}

READER(read_flag)
{
    *(bool *)field = true;
    return NULL;
}

READER(read_string)
{
    *(const char **)field = value;
    return NULL;
}

READER(read_path)
{
    if (access(value, R_OK) != 0)
        return error_create("%s: %s; check the path given to --%s", value, strerror(errno),
                            spec->name);
    return read_string(spec, value, field, arena);
}

READER(read_paths)
{
    return read_path(spec, value, vector_push((string_list *)field, NULL), arena);
}

READER(read_repeated)
{
    vector_push((string_list *)field, value);
    return NULL;
}

READER(read_recordings)
{
    return read_repeated(spec, value, field, arena);
}

// Splits at commas, but not after a backslash, and drops the spaces around items.
static void split(const char *text, string_list *items, struct arena *arena)
{
    for (const char *start = text, *at = text;; at++) {
        if (*at && (*at != ',' || (at > text && at[-1] == '\\')))
            continue;
        const char *end = at;
        start += strspn(start, " ");
        while (end > start && end[-1] == ' ')
            end--;
        if (end > start)
            vector_push(items, arena_copy(arena, start, end - start));
        if (!*at)
            return;
        start = at + 1;
    }
}

READER(read_list)
{
    string_list *items = field;
    size_t before = items->count;
    split(value, items, arena);
    return items->count > before ? NULL : refuse(spec, value, spec->value);
}

// "io, 2" is the list of "io" and "2", and one name as well. "io\, 2" is that name alone.
READER(read_names)
{
    string_list *names = field;
    size_t first = names->count;
    TRY(read_list(spec, value, names, arena));
    if (!text_equals(*vector_last(names), value))
        vector_push(names, value);
    for (size_t i = first; i < names->count; i++) {
        char *name = arena_copy(arena, names->items[i], strlen(names->items[i]));
        for (char *escape = name; (escape = strstr(escape, "\\,")); escape++)
            memmove(escape, escape + 1, strlen(escape));
        names->items[i] = name;
    }
    return NULL;
}

READER(read_events)
{
    string_list *names = field;
    size_t before = names->count;
    struct cursor list = cursor_over(bytes_of_text(value), false);
    for (struct bytes name; event_list_take(&list, &name);) {
        if (name.size)
            vector_push(names, arena_copy(arena, name.data, name.size));
    }
    return names->count > before ? NULL : refuse(spec, value, spec->value);
}

// Reads digits, and gives -1 if there are none or too many.
static int64_t take_number(const char **text)
{
    uint64_t number = 0;
    return text_take_decimal(text, INT32_MAX, &number) ? (int64_t)number : -1;
}

READER(read_ranges)
{
    SCOPED_VECTOR string_list items = {0};
    TRY(read_list(spec, value, &items, arena));
    vector_each(item, &items) {
        const char *rest = *item;
        struct number_range range;
        range.first = range.last = take_number(&rest);
        if (*rest == '-') {
            rest++;
            range.last = take_number(&rest);
        }
        if (*rest || range.first < 0 || range.last < range.first)
            return refuse(spec, value, "numbers such as 3,8-11");
        vector_push((range_list *)field, range);
    }
    return NULL;
}

READER(read_positive)
{
    const char *rest = value;
    int64_t number = take_number(&rest);
    if (*rest || number < 1)
        return refuse(spec, value, "a whole number from 1 to 2147483647");
    *(unsigned *)field = number;
    return NULL;
}

READER(read_growth)
{
    char *end = NULL;
    double percent = strtod(value, &end);
    if (end == value || end[*end == '%'] || !(percent >= 0))
        return refuse(spec, value, "a percentage, such as 0.5");
    *(struct optional_share *)field = (struct optional_share){true, percent / 100};
    return NULL;
}

READER(read_percent)
{
    TRY(read_growth(spec, value, field, arena));
    return ((struct optional_share *)field)->share <= 1 ? NULL : refuse(spec, value, "at most 100");
}

READER(read_source_map)
{
    const char *equals = strchr(value, '=');
    if (!equals)
        return refuse(spec, value, "two folders, as in /build/src=/home/me/src");
    __typeof__((struct search_paths){0}.source_maps) *maps = field;
    vector_push(maps, (struct source_map){arena_copy(arena, value, equals - value), equals + 1});
    return NULL;
}

READER(read_jit_file)
{
    __typeof__((struct search_paths){0}.jit_files) *files = field;
    size_t digits = strspn(value, "0123456789");
    bool has_pid = digits && value[digits] == '=';
    long pid = has_pid ? strtol(value, NULL, 10) : UNKNOWN_TASK;
    if (pid > INT32_MAX)
        return refuse(spec, value, "a file, perhaps after a pid, as in 1234=perf-7.map");
    struct chosen_jit_file *file = vector_push(files, (struct chosen_jit_file){(int32_t)pid});
    return read_path(spec, has_pid ? value + digits + 1 : value, &file->path, arena);
}

READER(read_choice)
{
    const char *choice = spec->value;
    for (int position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (strlen(value) == length && text_starts_with(choice, value)) {
            *(int *)field = position;
            return NULL;
        }
        choice += length + (choice[length] == '|');
    }
    return refuse(spec, value, spec->value);
}

READER(read_duration)
{
    return text_to_duration(value, field) ? NULL
                                          : refuse(spec, value, "a time such as 100ms or 2s");
}
