#include "record/cache.h"

#include "base/file.h"
#include "record/root.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void make_folders_for(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        SCOPED_FREE char *folder = string_copy(path, slash - path);
        mkdir(folder, S_IRWXU);
    }
}

static bool copy_file(int file, const char *path)
{
    SCOPED_FREE char *temporary = string_format("%s.XXXXXX", path);
    SCOPED_CLOSE int copy = mkostemp(temporary, O_CLOEXEC);
    if (copy < 0)
        return false;
    ssize_t sent = 0;
    while ((sent = sendfile(copy, file, NULL, INT32_MAX)) > 0)
        ;
    if (sent == 0 && rename(temporary, path) == 0)
        return true;
    unlink(temporary);
    return false;
}

// A link would keep a set-id program's privileges alive after its package mended it.
static bool link_file(int file, const char *path)
{
    struct stat status;
    return fstat(file, &status) == 0 && !(status.st_mode & (S_ISUID | S_ISGID)) &&
           linkat(AT_FDCWD, descriptor_path(file).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

bool cache_keep(int *file, const char *path, bool may_copy)
{
    if (*file < 0)
        return false;
    make_folders_for(path);
    unlink(path); // a link, whose file was since overwritten by another build
    if (!link_file(*file, path) && !(may_copy && copy_file(*file, path)))
        return false;
    close(*file);
    *file = -1;
    return true;
}

char *cache_member_path(const char *cache, const struct build_id *id, const char *member)
{
    struct build_id_text text = build_id_text(id);
    return string_format("%s/.build-id/%.2s/%s%s", cache, text.hex, text.hex + 2, member);
}

void cache_add_entry(const char *cache, const struct build_id *id, const char *path)
{
    SCOPED_FREE char *link = cache_member_path(cache, id, "");
    if (access(link, F_OK) == 0)
        return;
    struct build_id_text text = build_id_text(id);
    SCOPED_FREE char *folder = string_format("%s%s/%s/", cache, path, text.hex);
    SCOPED_FREE char *relative = string_format("../..%s/%s", path, text.hex);
    make_folders_for(folder);
    make_folders_for(link);
    unlink(link);
    symlink(relative, link);
}
