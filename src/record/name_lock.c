#include "record/name_lock.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    MOST_TRIES = 100 // some file systems count no links
};

struct error *name_lock_take(struct name_lock *lock, const char *recording)
{
    const char *name = path_base_name(recording);
    SCOPED_FREE char *path =
        string_format("%.*s.%s.lock", (int)(name - recording), recording, name);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        if (descriptor < 0)
            return NULL;
        if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            close(descriptor);
            return error_create("%s is being written by another `hotloop record`; give each "
                                "recording its own file with -o",
                                recording);
        }
        // The last holder may have removed the file since we opened it.
        struct stat status;
        if (fstat(descriptor, &status) != 0 || status.st_nlink > 0) {
            *lock = (struct name_lock){string_duplicate(path), descriptor};
            return NULL;
        }
        close(descriptor);
    }
    return NULL;
}

void name_lock_release(struct name_lock *lock)
{
    if (!lock->path)
        return;
    unlink(lock->path);
    close(lock->descriptor);
    free(lock->path);
    lock->path = NULL;
}
