#include "record/root.h"

#include "base/file.h"
#include "base/memory.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

struct descriptor_path descriptor_path(int descriptor)
{
    struct descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

static bool is_same_file(int descriptor, const char *path)
{
    struct stat one, other;
    return fstat(descriptor, &one) == 0 && stat(path, &other) == 0 && file_is_same(&one, &other);
}

static int open_in_proc(int32_t pid, const char *name)
{
    SCOPED_FREE char *path = string_format("/proc/%d/%s", pid, name);
    return open(path, O_PATH | O_CLOEXEC);
}

void root_update(struct root *root, int32_t pid)
{
    SCOPED_CLOSE int folder = open_in_proc(pid, "root"), mounts = open_in_proc(pid, "ns/mnt");
    if (folder < 0 || mounts < 0)
        return;
    bool is_ours = is_same_file(folder, "/") && is_same_file(mounts, "/proc/self/ns/mnt");
    root_deinit(root);
    *root = root_copy(&(struct root){.is_foreign = !is_ours, .folder = folder, .mounts = mounts});
}

struct root root_copy(const struct root *root)
{
    if (!root->is_foreign)
        return (struct root){0};
    return (struct root){.is_foreign = true,
                         .folder = fcntl(root->folder, F_DUPFD_CLOEXEC, 0),
                         .mounts = fcntl(root->mounts, F_DUPFD_CLOEXEC, 0)};
}

void root_deinit(struct root *root)
{
    if (root->is_foreign) {
        close_variable(&root->folder);
        close_variable(&root->mounts);
    }
    *root = (struct root){0};
}

static int find(const struct root *root, const char *path, int flags)
{
    struct open_how how = {O_PATH | O_CLOEXEC | flags, .resolve = RESOLVE_IN_ROOT};
    return root->is_foreign ? (int)syscall(SYS_openat2, root->folder, path, &how, sizeof how)
                            : open(path, (int)how.flags);
}

int root_open_folder(const struct root *root, const char *path)
{
    return find(root, path, O_DIRECTORY);
}

int root_open(const struct root *root, const char *path, bool follows_link, struct stat *status)
{
    // Found first and opened after, since opening a device or a FIFO can act or block.
    SCOPED_CLOSE int found = find(root, path, follows_link ? 0 : O_NOFOLLOW);
    if (found < 0 || fstat(found, status) != 0 || !S_ISREG(status->st_mode))
        return -1;
    return file_open_regular(descriptor_path(found).text, status);
}
