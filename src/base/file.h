// Whole files as bytes.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/stat.h>

struct mapped_file {
    struct bytes bytes;
    struct stat status;
};

// Opens a regular file for reading, or gives -1 and errno. Anything else is refused unopened, with
// EISDIR or ENODEV: recordings name the paths, and opening a FIFO or a device can block or act.
int file_open_regular(const char *path, struct stat *status);

// strerror for the functions here.
const char *file_error_text(int error);

static inline bool file_is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// Maps a regular file; false and errno if it cannot. An empty file has no bytes.
bool file_map(const char *path, struct mapped_file *file);
bool file_map_descriptor(int descriptor, struct mapped_file *file);

// Does nothing to a zeroed file.
void file_unmap(struct mapped_file *file);

// Appends what cannot be mapped: a pipe, or a file of /proc or /sys. False and errno if it cannot,
// with EFBIG beyond 256 MiB.
bool file_read(const char *path, struct buffer *content);

// Opens a file that has no name, in $TMPDIR, and that disappears with its last user.
MUST_CHECK struct error *file_create_temporary(int *descriptor);

// Makes a private folder in $TMPDIR, and gives its whole path. Free that.
MUST_CHECK struct error *folder_create_temporary(char **path);

// False unless all `size` bytes at `offset` were read.
bool file_read_at(int descriptor, uint64_t offset, void *data, size_t size);

// False and errno if not all was written.
bool file_write_all(int descriptor, const void *data, size_t size);

void close_variable(const int *descriptor);

// Marks a descriptor that is closed, unless negative, when it leaves scope.
#define SCOPED_CLOSE SCOPED(close_variable)
