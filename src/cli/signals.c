#include "cli/signals.h"

#include "base/file.h"
#include "base/new_file.h"
#include "cli/console.h"
#include "format/process_maps.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

// NULL if the system does not say.
static char *path_mapped_at(uintptr_t address)
{
    SCOPED_BUFFER struct buffer text = {0};
    file_read("/proc/self/maps", &text);
    buffer_add_char(&text, '\0');
    struct perf_mmap mmap = {0};
    for (char *rest = text.items; process_maps_next(&rest, &mmap);) {
        if (address - mmap.start < mmap.size && mmap.inode)
            return string_copy(mmap.path.data, mmap.path.size);
    }
    return NULL;
}

// Files are read through mappings, so this is how one that shrinks under us makes itself known. It
// comes only to a thread that reads one, which is then not inside malloc.
static void end_on_lost_file(int number, siginfo_t *fault, void *context)
{
    (void)number, (void)context;
    static atomic_flag is_told = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_told))
        pause();
    new_file_abandon();
    const char *path =
        fault->si_code == BUS_ADRERR ? path_mapped_at((uintptr_t)fault->si_addr) : NULL;
    console_complain(string_format("%s was cut short while it was being read; let whatever writes "
                                   "it finish, and run again",
                                   path ? path : "a file"));
    _exit(EXIT_FAILURE);
}

// The write fails as on a full disk. Ignoring the signal would do the same, but be inherited.
static void let_write_fail(int number)
{
    (void)number;
}

void catch_file_signals(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = end_on_lost_file, .sa_flags = SA_SIGINFO},
              NULL);
    if (signal(SIGXFSZ, let_write_fail) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
}
