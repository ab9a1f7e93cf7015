#include "record/runtimes/cleanup.h"

#include "base/file.h"
#include "base/text.h"
#include "format/jit/agent_dump.h"
#include "record/jit_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

// False if the process wrote no such file.
static bool read_start(const struct live_process *process, const char *path, void *start,
                       size_t size)
{
    struct stat status;
    SCOPED_CLOSE int file = root_open(&process->root, path, false, &status);
    return file >= 0 && jit_file_may_be_of(process, &status) && read(file, start, size) > 0;
}

static void delete_in_tmp(const struct live_process *process, const char *path)
{
    SCOPED_CLOSE int folder = root_open_folder(&process->root, "/tmp");
    unlinkat(folder, path_base_name(path), 0);
}

enum runtime writer_of_map(const struct live_process *process)
{
    static const char *const node_marks[] = {" JS:", " Builtin:", " LazyCompile:", " Eval:"};
    SCOPED_FREE char *path = jit_map_path(process);
    char start[1024] = "";
    if (!read_start(process, path, start, sizeof start - 1))
        return RUNTIME_COUNT;
    if (TEXT_FITS_ANY(start, text_contains, node_marks))
        return RUNTIME_NODE;
    return strstr(start, " py::") ? RUNTIME_PYTHON : RUNTIME_COUNT;
}

void delete_map(const struct live_process *process)
{
    SCOPED_FREE char *path = jit_map_path(process);
    delete_in_tmp(process, path);
}

void delete_agent_dump(const struct live_process *process)
{
    SCOPED_FREE char *path = string_format(AGENT_DUMP_PATH, process_own_pid(process));
    struct agent_dump_header header = {0};
    if (read_start(process, path, &header, sizeof header) && header.mark == AGENT_DUMP_MARK)
        delete_in_tmp(process, path);
}

void delete_node_logs(const struct live_process *process, int folder)
{
    SCOPED_FREE char *ending = string_format("-%d-v8.log", process_own_pid(process));
    DIR *entries = opendir(descriptor_path(folder).text);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct stat status;
        if (text_starts_with(entry->d_name, "isolate-0x") &&
            text_ends_with(entry->d_name, ending) &&
            fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            jit_file_may_be_of(process, &status))
            unlinkat(folder, entry->d_name, 0);
    }
    closedir(entries);
}
