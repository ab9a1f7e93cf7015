#include "base/window.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    WINDOW_SIZE = 4 << 20, // whole huge pages; giving any back interrupts all other threads
    OVERRUN = 512 << 10,   // what began in a window can end this far beyond it
    SMALL_FILE = 16 << 20,
    LEAST_MAPPED_BY_FAULT = 64 << 10,
    PROBES = 16
};

static long faults_so_far(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

void window_expect_all(struct bytes mapped)
{
#ifdef MADV_HUGEPAGE
    if (mapped.size > SMALL_FILE)
        madvise((void *)mapped.data, mapped.size, MADV_HUGEPAGE);
#endif
}

bool window_pays(struct bytes mapped)
{
    if (mapped.size <= SMALL_FILE)
        return false;
    // In a large piece, the fault on one byte maps those after it too.
    long second_faults = 0;
    struct window window = {0};
    for (size_t probe = 1; probe <= PROBES; probe++) {
        const uint8_t *at = mapped.data + mapped.size / (PROBES + 1) * probe;
        window_move(&window, mapped, at);
        (void)*(const volatile uint8_t *)at;
        long before = faults_so_far();
        (void)*(const volatile uint8_t *)(at + LEAST_MAPPED_BY_FAULT);
        second_faults += faults_so_far() - before;
    }
    window_close(&window);
    return second_faults <= PROBES / 4;
}

void window_move(struct window *window, struct bytes mapped, const uint8_t *at)
{
    uintptr_t start = (uintptr_t)at / WINDOW_SIZE * WINDOW_SIZE;
    if (start == (uintptr_t)window->bytes.data)
        return;
    if (start == (uintptr_t)window->bytes.data + WINDOW_SIZE)
        window->bytes = bytes_slice(window->bytes, 0, WINDOW_SIZE);
    window_close(window);
    // A window that begins before the mapping stays closed, since other memory may be there.
    window->bytes = bytes_slice(mapped, start - (uintptr_t)mapped.data, WINDOW_SIZE + OVERRUN);
}

void window_close(struct window *window)
{
    if (window->bytes.size)
        madvise((void *)window->bytes.data, window->bytes.size, MADV_DONTNEED);
    *window = (struct window){0};
}

void window_give_back(struct bytes mapped, struct bytes part)
{
    size_t page_size = sysconf(_SC_PAGESIZE);
    if (mapped.size <= SMALL_FILE)
        return;
    part = bytes_slice(mapped, (uintptr_t)part.data - (uintptr_t)mapped.data, part.size);
    part = bytes_from(part, -(uintptr_t)part.data % page_size);
    window_close(&(struct window){bytes_slice(part, 0, part.size / page_size * page_size)});
}
