// The file system as a process sees it, which in a container is not ours.
#pragma once

#include "base/common.h"

#include <sys/stat.h>

// A zeroed one is our own.
struct root {
    bool is_foreign;
    int folder;
    int mounts; // its namespace: holding that keeps the container's /tmp after its last process
};

// Looks at a process again. Nothing changes if it has ended or may not be looked at.
void root_update(struct root *root, int32_t pid);

struct root root_copy(const struct root *root);
void root_deinit(struct root *root);

// Opens a regular file, or gives -1. No link leads out of the root.
int root_open(const struct root *root, const char *path, bool follows_link, struct stat *status);

// Opens a folder for use with openat and the like, or gives -1.
int root_open_folder(const struct root *root, const char *path);

// A path by which an open file can be opened again or linked.
struct descriptor_path {
    char text[sizeof "/proc/self/fd/2147483647"];
};

struct descriptor_path descriptor_path(int descriptor);
