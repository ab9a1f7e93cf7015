#include "base/new_file.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

// Signal handlers take no context.
static const char *_Atomic unfinished_path;

void new_file_abandon(void)
{
    const char *path = atomic_exchange(&unfinished_path, NULL);
    if (path)
        unlink(path);
}

static void abandon_and_end(int signal_number)
{
    new_file_abandon();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void remove_unless_finished(const char *path)
{
    static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};
    unfinished_path = path;
    atexit(new_file_abandon);
    for (size_t i = 0; i < ARRAY_LENGTH(ending_signals); i++) {
        struct sigaction earlier;
        if (sigaction(ending_signals[i], NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL)
            signal(ending_signals[i], abandon_and_end);
    }
}

static struct error *cannot_write(const char *path)
{
    return error_create("cannot write %s: %s", path, strerror(errno));
}

// What replaces a file keeps its permissions, and a link to it.
static int open_beside(struct new_file *file, const struct stat *old, bool is_private)
{
    char *target = old ? realpath(file->path, NULL) : NULL;
    if (target) {
        free(file->path);
        file->path = target;
    }
    uint64_t random = 0;
    getentropy(&random, sizeof random);
    file->temporary_path = string_format("%.*s.hotloop-%016" PRIx64, path_folder_length(file->path),
                                         file->path, random);
    remove_unless_finished(file->temporary_path);
    mode_t mode = old ? old->st_mode & ACCESSPERMS : DEFFILEMODE;
    return open(file->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                is_private ? S_IRUSR | S_IWUSR : mode);
}

static struct error *open_new(struct new_file *file, const char *path, bool is_private)
{
    *file = (struct new_file){.path = string_duplicate(path)};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && (!S_ISREG(old.st_mode) || text_equals(path, "/dev/stdout")))
        file->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    else
        file->descriptor = open_beside(file, exists ? &old : NULL, is_private);
    file->is_open = file->descriptor >= 0;
    return file->is_open ? NULL : cannot_write(path);
}

struct error *new_file_open(struct new_file *file, const char *path)
{
    return open_new(file, path, false);
}

struct error *new_file_open_private(struct new_file *file, const char *path)
{
    return open_new(file, path, true);
}

struct error *new_file_commit(struct new_file *file)
{
    file->is_open = false;
    if (close(file->descriptor) != 0 ||
        (file->temporary_path && rename(file->temporary_path, file->path) != 0))
        return cannot_write(file->path);
    unfinished_path = NULL;
    return NULL;
}

void new_file_deinit(struct new_file *file)
{
    if (file->is_open)
        close(file->descriptor);
    if (file->temporary_path)
        new_file_abandon();
    free(file->temporary_path);
    free(file->path);
}
