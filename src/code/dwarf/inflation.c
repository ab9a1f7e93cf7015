#include "code/dwarf/inflation.h"

#include "base/memory.h"

#include <sys/mman.h>

enum {
    PIECE_SIZE = 256 << 10,            // half a millisecond's work
    MOST_PREPARED = 2 * HUGE_PAGE_SIZE // ahead of what is ready
};

// Small pages would add a fifth to the time. Linux aligns only a whole number of huge ones.
static size_t mapped_size(size_t size)
{
    return size < HUGE_PAGE_SIZE ? size : size + -size % HUGE_PAGE_SIZE;
}

struct inflation *inflation_create(enum compression method, struct bytes packed, size_t size)
{
    void *room =
        mmap(NULL, mapped_size(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
#ifdef MADV_HUGEPAGE
    madvise(room, size - size % HUGE_PAGE_SIZE, MADV_HUGEPAGE);
#endif
    struct inflation *inflation = allocate(1, sizeof *inflation);
    *inflation = (struct inflation){.room = room,
                                    .size = size,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .piece_done = PTHREAD_COND_INITIALIZER,
                                    .decompressor = decompressor_create(method, packed)};
    return inflation;
}

void inflation_destroy(struct inflation *inflation)
{
    if (!inflation)
        return;
    munmap(inflation->room, mapped_size(inflation->size));
    decompressor_destroy(inflation->decompressor);
    free(inflation);
}

// Only a whole piece counts, and the last only with the right checksum.
static void inflate_piece(struct inflation *inflation)
{
    size_t start = inflation->ready, size = MINIMUM(inflation->size - start, PIECE_SIZE);
    bool is_last = start + size == inflation->size;
    bool is_sound =
        decompressor_read(inflation->decompressor, inflation->room + start, size) == size &&
        (!is_last || decompressor_finish(inflation->decompressor));
    if (is_sound)
        inflation->ready = start + size;
    if (is_last || !is_sound) {
        decompressor_destroy(inflation->decompressor);
        inflation->decompressor = NULL;
        inflation->is_over = true;
    }
}

bool inflation_try_piece(struct inflation *inflation)
{
    pthread_mutex_lock(&inflation->lock);
    bool is_ours = !inflation->is_busy && !inflation->is_over;
    inflation->is_busy |= is_ours;
    pthread_mutex_unlock(&inflation->lock);
    if (!is_ours)
        return false;
    inflate_piece(inflation);
    pthread_mutex_lock(&inflation->lock);
    inflation->is_busy = false;
    pthread_mutex_unlock(&inflation->lock);
    pthread_cond_broadcast(&inflation->piece_done);
    return true;
}

bool inflation_prepare_room(struct inflation *inflation)
{
    pthread_mutex_lock(&inflation->lock);
    size_t ready = inflation->ready;
    size_t next = MAXIMUM(inflation->prepared, ready - ready % HUGE_PAGE_SIZE + HUGE_PAGE_SIZE);
    bool prepares = next < MINIMUM(ready + MOST_PREPARED, inflation->size);
    if (prepares)
        inflation->prepared = next + HUGE_PAGE_SIZE;
    pthread_mutex_unlock(&inflation->lock);
#ifdef MADV_POPULATE_WRITE
    if (prepares)
        madvise(inflation->room + next, MINIMUM(inflation->size - next, HUGE_PAGE_SIZE),
                MADV_POPULATE_WRITE);
#endif
    return prepares;
}

void inflation_wait(struct inflation *inflation)
{
    pthread_mutex_lock(&inflation->lock);
    size_t ready = inflation->ready;
    while (inflation->is_busy && inflation->ready == ready)
        pthread_cond_wait(&inflation->piece_done, &inflation->lock);
    pthread_mutex_unlock(&inflation->lock);
}
