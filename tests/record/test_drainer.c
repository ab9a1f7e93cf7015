// The test stands in for the kernel, so that TSan sees the thread where recording is not allowed.
#include "support/unit.h"

#ifdef __linux__

#include "record/drainer.h"

#include <unistd.h>

enum {
    RING_WORDS = 64,
    ROUNDS = 24,
    NAP_MICROSECONDS = 1000
};

struct fake_ring {
    struct perf_event_mmap_page control;
    uint64_t words[RING_WORDS];
};

// Each word is its own number.
static void write_words(struct fake_ring *ring, uint64_t *written, size_t count)
{
    for (; count > 0; count--, ++*written)
        ring->words[*written % RING_WORDS] = *written;
    __atomic_store_n(&ring->control.data_head, *written * sizeof(uint64_t), __ATOMIC_RELEASE);
}

static void wait_until_empty(const struct fake_ring *ring, uint64_t written)
{
    while (__atomic_load_n(&ring->control.data_tail, __ATOMIC_ACQUIRE) < written * sizeof(uint64_t))
        usleep(NAP_MICROSECONDS);
}

TEST(every_record_comes_once_and_in_order_whichever_thread_drained_it)
{
    struct fake_ring ring = {
        {.data_offset = offsetof(struct fake_ring, words), .data_size = sizeof ring.words}};
    struct sampler sampler = {0};
    map_entry(&sampler.rings, 0)->control = &ring.control;
    struct drainer drainer;
    drainer_init(&drainer, &sampler);
    assert_true(drainer.has_thread);

    SCOPED_BUFFER struct buffer records = {0};
    uint64_t seed = 1, written = 0;
    for (int round = 0; round < ROUNDS; round++) {
        // Only the thread can make room for the next words.
        for (int stalls = round % 3; stalls > 0; stalls--) {
            write_words(&ring, &written, 1 + random_below(&seed, RING_WORDS));
            wait_until_empty(&ring, written);
        }
        write_words(&ring, &written, random_below(&seed, RING_WORDS));
        drainer_take(&drainer, &records);
        assert_int_equal(records.count, written * sizeof(uint64_t));
    }
    drainer_deinit(&drainer);
    map_deinit(&sampler.rings);

    struct cursor words = cursor_over(bytes_of_buffer(&records), false);
    for (uint64_t number = 0; number < written; number++)
        assert_int_equal(cursor_u64(&words), number);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_comes_once_and_in_order_whichever_thread_drained_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    return 0; // the recorder is not built here
}

#endif
