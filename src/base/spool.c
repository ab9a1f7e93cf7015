#include "base/spool.h"

#include "base/memory.h"

#include <errno.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 256 << 10,
    TELLING_SIZE = 64 // enough to recognise any format
};

static struct error *write_error(void)
{
    return error_create("cannot write a temporary copy: %s; set TMPDIR to a folder with room",
                        strerror(errno));
}

struct error *spool_write(struct spool *spool, const void *data, size_t size)
{
    if (!spool->is_open)
        TRY(file_create_temporary(&spool->descriptor));
    spool->is_open = true;
    if (!file_write_all(spool->descriptor, data, size))
        return write_error();
    spool->size += size;
    return NULL;
}

struct error *spool_rewrite_start(const struct spool *spool, struct bytes start)
{
    ssize_t written = pwrite(spool->descriptor, start.data, start.size, 0);
    return written == (ssize_t)start.size ? NULL : write_error();
}

struct error *spool_map(const struct spool *spool, struct mapped_file *file)
{
    *file = (struct mapped_file){0};
    if (spool->is_open && !file_map_descriptor(spool->descriptor, file))
        return error_create("cannot read a temporary copy: %s", strerror(errno));
    file->status = (struct stat){0}; // it would say nothing of the original
    return NULL;
}

void spool_deinit(struct spool *spool)
{
    if (spool->is_open)
        close(spool->descriptor);
    *spool = (struct spool){0};
}

static struct error *spool_stream(int descriptor, bool (*is_wanted)(struct bytes start),
                                  struct progress *progress, struct spool *spool)
{
    SCOPED_FREE uint8_t *block = reallocate(NULL, BLOCK_SIZE, 1);
    for (size_t held = 0;;) {
        ssize_t got = read(descriptor, block + held, BLOCK_SIZE - held);
        if (got < 0 && errno != EINTR)
            return error_create("cannot read it: %s", strerror(errno));
        held += MAXIMUM(got, 0);
        bool is_first = spool->size == 0;
        if (is_first && got != 0 && held < TELLING_SIZE)
            continue;
        TRY(spool_write(spool, block, held));
        if (got == 0 || progress_is_cancelled(progress) ||
            (is_first && !is_wanted((struct bytes){block, held})))
            return NULL;
        held = 0;
        progress_show(progress, "Receiving", spool->size, 0);
    }
}

struct error *map_or_spool(int descriptor, bool (*is_wanted)(struct bytes start),
                           struct progress *progress, struct mapped_file *file)
{
    if (file_map_descriptor(descriptor, file) && S_ISREG(file->status.st_mode))
        return NULL;
    SCOPED(spool_deinit) struct spool spool = {0};
    TRY(spool_stream(descriptor, is_wanted, progress, &spool));
    return spool_map(&spool, file);
}
