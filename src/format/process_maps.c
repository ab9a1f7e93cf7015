#include "format/process_maps.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LINUX_PATH_MAX = 4096
};

static bool parse_line(const char *line, struct perf_mmap *mmap)
{
    *mmap = (struct perf_mmap){mmap->pid};
    runtime_address end = 0;
    char access[5] = "";
    int path_start = 0;
    sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n", &mmap->start, &end,
           access, &mmap->file_offset, &mmap->device_major, &mmap->device_minor, &mmap->inode,
           &path_start);
    mmap->size = end - mmap->start;
    mmap->is_executable = access[2] == 'x';
    mmap->path = bytes_of_text(line[path_start] ? line + path_start : "//anon");
    // Folders nest without limit, and a record has room for 64 KiB.
    if (mmap->path.size >= LINUX_PATH_MAX)
        mmap->path = bytes_of_text("//toolong");
    return path_start && end > mmap->start;
}

bool process_maps_next(char **text, struct perf_mmap *mmap)
{
    for (const char *line; (line = strsep(text, "\n"));) {
        if (parse_line(line, mmap))
            return true;
    }
    return false;
}
