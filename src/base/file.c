#include "base/file.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LEAST_READ_SIZE = 4 << 10,
    MAX_READ_SIZE = 256 << 20
};

int file_open_regular(const char *path, struct stat *status)
{
    if (stat(path, status) != 0)
        return -1;
    if (!S_ISREG(status->st_mode)) {
        errno = S_ISDIR(status->st_mode) ? EISDIR : ENODEV;
        return -1;
    }
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

const char *file_error_text(int error)
{
    return error == ENODEV ? "not a regular file" : strerror(error);
}

bool file_map_descriptor(int descriptor, struct mapped_file *file)
{
    *file = (struct mapped_file){0};
    if (fstat(descriptor, &file->status) != 0)
        return false;
    if (file->status.st_size == 0)
        return true;
    void *data = mmap(NULL, file->status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return false;
    file->bytes = (struct bytes){data, file->status.st_size};
    return true;
}

bool file_map(const char *path, struct mapped_file *file)
{
    *file = (struct mapped_file){0};
    SCOPED_CLOSE int descriptor = file_open_regular(path, &file->status);
    return descriptor >= 0 && file_map_descriptor(descriptor, file);
}

void file_unmap(struct mapped_file *file)
{
    if (file->bytes.size)
        munmap((void *)file->bytes.data, file->bytes.size);
    file->bytes = (struct bytes){0};
}

bool file_read(const char *path, struct buffer *content)
{
    SCOPED_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    while (descriptor >= 0 && content->count < MAX_READ_SIZE) {
        vector_reserve(content, content->count + LEAST_READ_SIZE);
        ssize_t size =
            read(descriptor, content->items + content->count, content->capacity - content->count);
        if (size == 0 || (size < 0 && errno != EINTR))
            return size == 0;
        content->count += MAXIMUM(size, 0);
    }
    errno = descriptor < 0 ? errno : EFBIG;
    return false;
}

static const char *temporary_folder(void)
{
    const char *folder = environment_value("TMPDIR");
    return folder ? folder : "/tmp";
}

struct error *folder_create_temporary(char **path)
{
    SCOPED_FREE char *made = string_format("%s/hotloop-XXXXXX", temporary_folder());
    if (mkdtemp(made) && (*path = realpath(made, NULL)))
        return NULL;
    return error_create("cannot make a folder in %s: %s; set TMPDIR to another folder",
                        temporary_folder(), strerror(errno));
}

struct error *file_create_temporary(int *descriptor)
{
    const char *folder = temporary_folder();
    SCOPED_FREE char *path = string_format("%s/hotloop-XXXXXX", folder);
    *descriptor = mkostemp(path, O_CLOEXEC);
    if (*descriptor < 0)
        return error_create("cannot make a temporary file in %s: %s; set TMPDIR to another folder",
                            folder, strerror(errno));
    unlink(path);
    return NULL;
}

bool file_read_at(int descriptor, uint64_t offset, void *data, size_t size)
{
    return pread(descriptor, data, size, (off_t)offset) == (ssize_t)size;
}

bool file_write_all(int descriptor, const void *data, size_t size)
{
    for (const char *rest = data; size > 0;) {
        ssize_t written = write(descriptor, rest, size);
        if (written < 0 && errno != EINTR)
            return false;
        rest += MAXIMUM(written, 0);
        size -= MAXIMUM(written, 0);
    }
    return true;
}

void close_variable(const int *descriptor)
{
    int cause = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    errno = cause;
}
