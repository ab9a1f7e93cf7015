#include "record/system.h"

#include "base/file.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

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

int open_task_memory(int32_t task)
{
    char path[sizeof "/proc/-2147483648/mem"];
    snprintf(path, sizeof path, "/proc/%d/mem", task);
    return open(path, O_RDONLY | O_CLOEXEC);
}

long kernel_setting(const char *name, long otherwise)
{
    SCOPED_BUFFER struct buffer text = {0};
    const char *value = read_text(&text, "/proc/sys/kernel/%s", name);
    return *value ? strtol(value, NULL, 10) : otherwise;
}

bool machine_is(const char *start)
{
    struct utsname system;
    return uname(&system) == 0 && text_starts_with(system.machine, start);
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

static uint64_t stat_number(const char *text, enum stat_field field)
{
    const char *at = strrchr(text, ')'); // ends the second, a name that may hold anything
    for (unsigned number = 2; at && number < field; number++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

uint64_t stat_time(const char *text, enum stat_field field)
{
    return stat_number(text, field) * (SECOND / sysconf(_SC_CLK_TCK));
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

// Not every kernel lists a task's children, but each process names its parent.
void add_descendants(number_list *pids)
{
    SCOPED_BUFFER struct buffer text = {0};
    SCOPED_VECTOR number_list all = {0};
    SCOPED_VECTOR VECTOR(struct sort_item) by_parent = {0};
    list_processes(&all);
    vector_each(pid, &all) {
        if (*pid != getpid())
            vector_push(
                &by_parent,
                (struct sort_item){
                    stat_number(read_text(&text, "/proc/%d/stat", *pid), STAT_PARENT), *pid});
    }
    sort_by_key(by_parent.items, by_parent.count);

    SCOPED_MAP MAP(struct { int32_t key; }) listed = {0};
    vector_each(pid, pids)
        map_entry(&listed, *pid);
    for (size_t i = 0; i < pids->count; i++) {
        uint64_t parent = pids->items[i];
        size_t end = count_up_to(by_parent.items, by_parent.count, key, parent);
        for (; end > 0 && by_parent.items[end - 1].key == parent; end--) {
            int32_t child = (int32_t)by_parent.items[end - 1].index;
            if (!map_find(&listed, child))
                vector_push(pids, map_entry(&listed, child)->key);
        }
    }
}

const char *read_online_cpus(struct buffer *text)
{
    return read_text(text, "/sys/devices/system/cpu/online");
}

bool is_own_user(uid_t user)
{
    const char *asker = getuid() == 0 ? getenv("SUDO_UID") : NULL;
    return user == getuid() || (asker && user == strtoul(asker, NULL, 10));
}
