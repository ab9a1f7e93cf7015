#include "code/frames/inferred_frames.h"

#include "code/frames/address_table.h"
#include "code/frames/frame_search.h"

#include <pthread.h>

enum {
    FUNCTION_LOCKS = 64
};

struct inferred_frames {
    pthread_mutex_t lock; // for the next three, and never held during a search
    struct address_table addresses;
    VECTOR(struct inferred_frame) frames;
    VECTOR(struct frame_searcher *) idle_searchers;

    pthread_mutex_t function_locks[FUNCTION_LOCKS]; // keep two threads from searching the same one
};

struct inferred_frames *inferred_frames_create(void)
{
    return allocate(1, sizeof(struct inferred_frames));
}

void inferred_frames_destroy(struct inferred_frames *known)
{
    if (!known)
        return;
    vector_each(searcher, &known->idle_searchers)
        frame_searcher_destroy(*searcher);
    vector_deinit(&known->idle_searchers);
    vector_deinit(&known->frames);
    address_table_deinit(&known->addresses);
    free(known);
}

static bool recall(struct inferred_frames *known, struct image *image, code_address address,
                   struct inferred_frame *frame)
{
    pthread_mutex_lock(&known->lock);
    uint32_t after = *address_table_slot(&known->addresses, image, address);
    if (after)
        *frame = known->frames.items[after - 1];
    pthread_mutex_unlock(&known->lock);
    return after;
}

static bool are_same(const struct inferred_frame *a, const struct inferred_frame *b)
{
    return frame_layout_equals(&a->layout, &b->layout) && a->may_be_data == b->may_be_data &&
           a->follows_prologue == b->follows_prologue;
}

static void search(struct inferred_frames *known, struct image *image, code_address address)
{
    pthread_mutex_lock(&known->lock);
    struct frame_searcher *searcher =
        known->idle_searchers.count ? known->idle_searchers.items[--known->idle_searchers.count]
                                    : frame_searcher_create();
    pthread_mutex_unlock(&known->lock);

    const found_frames *all = frame_search(searcher, image, address);

    pthread_mutex_lock(&known->lock);
    vector_each(found, all) {
        // Most instructions leave the frame as it is.
        if (found == all->items || !are_same(&found->frame, &found[-1].frame))
            vector_push(&known->frames, found->frame);
        *address_table_slot(&known->addresses, image, found->address) = known->frames.count;
    }
    vector_push(&known->idle_searchers, searcher);
    pthread_mutex_unlock(&known->lock);
}

struct inferred_frame inferred_frame_at(struct inferred_frames *known, struct image *image,
                                        code_address address)
{
    struct inferred_frame frame;
    if (recall(known, image, address, &frame))
        return frame;
    struct symbol function;
    code_address start = image_find_function(image, address, &function) ? function.start : 0;
    pthread_mutex_t *lock = &known->function_locks[hash_step(0, start) % FUNCTION_LOCKS];
    pthread_mutex_lock(lock);
    while (!recall(known, image, address, &frame))
        search(known, image, address);
    pthread_mutex_unlock(lock);
    return frame;
}
