#include "base/heap.h"

#include <stdlib.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): it is LeakSanitizer's
void __lsan_do_leak_check(void) __attribute__((weak));

bool heap_is_checked_for_leaks(void)
{
    return __lsan_do_leak_check;
}

#ifdef __GLIBC__
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    RESERVE = 128 << 20, // address space, not memory
    LARGEST_HEAP_BLOCK = 32 << 20,
    MORE_THAN_IS_FREE = 1 << 20
};

void heap_prepare_for_short_run(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVE);
    mallopt(M_TOP_PAD, RESERVE);

    // The first block that does not fit makes the heap grow by the whole reserve.
    char *start = sbrk(0);
    void *volatile block = malloc(MORE_THAN_IS_FREE);
    free(block);
    start += -(uintptr_t)start % sysconf(_SC_PAGESIZE);
    char *end = sbrk(0);
    if (end > start)
        madvise(start, end - start, MADV_HUGEPAGE);
}
#else
void heap_prepare_for_short_run(void)
{
}
#endif
