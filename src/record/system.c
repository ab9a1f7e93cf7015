#include "record/system.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>

enum {
    HIGHEST_CPU = UINT16_MAX // Linux can be built for 8,192
};

const char *read_text(struct buffer *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *path = string_vformat(format, arguments);
    va_end(arguments);

    text->count = 0;
    file_read(path, text);
    return buffer_string(text);
}

long kernel_setting(const char *name, long otherwise)
{
    SCOPED_BUFFER struct buffer text = {0};
    const char *value = read_text(&text, "/proc/sys/kernel/%s", name);
    return *value ? strtol(value, NULL, 10) : otherwise;
}

const char *find_field(const char *text, const char *key)
{
    for (const char *line = text; *line; line += *line == '\n') {
        if (text_starts_with(line, key)) {
            const char *colon = line + strlen(key) + strspn(line + strlen(key), " \t");
            if (*colon == ':')
                return colon + 1 + strspn(colon + 1, " \t");
        }
        line += strcspn(line, "\n");
    }
    return "";
}

void add_cpu_list(number_list *cpus, const char *text)
{
    uint64_t first = 0, last = 0;
    for (uint64_t next = 0; text_take_decimal(&text, HIGHEST_CPU, &first); text += *text == ',') {
        last = first;
        if (*text == '-') {
            text++;
            if (!text_take_decimal(&text, HIGHEST_CPU, &last))
                return;
        }
        for (next = MAXIMUM(next, first); next <= last; next++)
            vector_push(cpus, next);
    }
}

static void list_numbered(const char *path, number_list *numbers)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (isdigit((uint8_t)entry->d_name[0]))
            vector_push(numbers, strtol(entry->d_name, NULL, 10));
    }
    closedir(folder);
}

void list_processes(number_list *pids)
{
    list_numbered("/proc", pids);
}

void list_threads(int32_t pid, number_list *tids)
{
    SCOPED_FREE char *path = string_format("/proc/%d/task", pid);
    list_numbered(path, tids);
}
