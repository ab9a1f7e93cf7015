#include "record/stacks/truncation.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static struct sigaction earlier_action;
static size_t page_size;
static _Thread_local volatile sig_atomic_t is_guarded, has_faulted;

// The access is made again on return, and then finds either the zeros or the earlier handler.
static void replace_page(int number, siginfo_t *info, void *context)
{
    (void)context;
    char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % page_size;
    if (is_guarded && mmap(page, page_size, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1,
                           0) != MAP_FAILED)
        has_faulted = true;
    else
        sigaction(number, &earlier_action, NULL);
}

void truncation_catch(void)
{
    page_size = sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = replace_page, .sa_flags = SA_SIGINFO},
              &earlier_action);
}

void truncation_guard_begin(void)
{
    has_faulted = false;
    is_guarded = true;
}

bool truncation_guard_end(void)
{
    is_guarded = false;
    return has_faulted;
}
