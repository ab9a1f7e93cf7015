#include "record/cache.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

// A cache that is yet to be made belongs to the owner of the nearest folder above it.
bool cache_enter(const char *cache)
{
    SCOPED_FREE char *path = string_duplicate(cache);
    struct stat status = {0};
    for (char *folder = path; stat(folder, &status) != 0 && strlen(folder) > 1;)
        folder = dirname(folder);
    if (geteuid() != 0 || status.st_uid == 0)
        return false;
    setfsgid(status.st_gid);
    setfsuid(status.st_uid);
    return true;
}

void cache_leave(const bool *has_entered)
{
    if (*has_entered) {
        setfsuid(geteuid());
        setfsgid(getegid());
    }
}

static bool make_folders_for(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        SCOPED_FREE char *folder = string_copy(path, slash - path);
        if (mkdir(folder, S_IRWXU) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

static int begin_file(char *temporary)
{
    return make_folders_for(temporary) ? mkostemp(temporary, O_CLOEXEC) : -1;
}

static bool end_file(int file, bool is_whole, const char *temporary, const char *path)
{
    is_whole = is_whole && rename(temporary, path) == 0;
    int cause = errno;
    if (!is_whole && file >= 0)
        unlink(temporary);
    close_variable(&file);
    errno = cause;
    return is_whole;
}

static bool fill(int file, struct elf_extent from)
{
    // Btrfs and XFS share the blocks until one file is written.
    if (!from.start && ioctl(file, FICLONE, from.descriptor) == 0)
        return true;
    for (off_t at = (off_t)from.start, end = at + (off_t)from.size; at < end;) {
        errno = ENODATA; // if the original shrank
        if (sendfile(file, from.descriptor, &at, end - at) <= 0)
            return false;
    }
    return true;
}

bool cache_copy(struct elf_extent from, struct timespec modified, const char *path)
{
    SCOPED_FREE char *temporary = string_format("%s.XXXXXX", path);
    int file = begin_file(temporary);
    const struct timespec times[] = {{.tv_nsec = UTIME_NOW}, modified};
    return end_file(file, file >= 0 && fill(file, from) && futimens(file, times) == 0, temporary,
                    path);
}

bool cache_write(struct bytes content, const char *path)
{
    SCOPED_FREE char *temporary = string_format("%s.XXXXXX", path);
    int file = begin_file(temporary);
    return end_file(file, file >= 0 && file_write_all(file, content.data, content.size), temporary,
                    path);
}

bool cache_add_perf_entry(const char *cache, const struct build_id *id, const char *path)
{
    SCOPED_FREE char *link = cache_member_path(cache, id, "");
    if (access(link, F_OK) == 0)
        return true;
    struct build_id_text text = build_id_text(id);
    SCOPED_FREE char *folder = string_format("%s%s/%s/", cache, path, text.hex);
    SCOPED_FREE char *relative = string_format("../..%s/%s", path, text.hex);
    unlink(link); // its folder was removed
    return make_folders_for(folder) && make_folders_for(link) && symlink(relative, link) == 0;
}
