#include "support/unit.h"

#include "base/window.h"

#include <sys/mman.h>

enum {
    MEGABYTE = 1 << 20,
    MARGIN = 3 * MEGABYTE + 40,
    SIZE = 32 * MEGABYTE // so that a whole window lies around its middle, wherever it is mapped
};

#ifdef __linux__
// Anonymous memory stands in for a file, since what is given back of it reads as zeros.
TEST(only_the_mapping_is_given_back)
{
    uint8_t *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    memset(memory, 1, SIZE);
    struct bytes mapped = {memory + MARGIN, SIZE - 3 * MEGABYTE - MARGIN};
    const uint8_t *end = mapped.data + mapped.size;
    struct window window = {0};
    for (const uint8_t *at = mapped.data; at < end; at += MEGABYTE / 4) {
        window_move(&window, mapped, at);
        assert_int_equal(*at, 1);
    }
    window_close(&window);
    assert_int_equal(memory[SIZE / 2], 0);
    assert_null(memchr(memory, 0, MARGIN));
    assert_null(memchr(end, 0, memory + SIZE - end));
    munmap(memory, SIZE);
}

TEST(only_whole_pages_of_a_part_are_given_back)
{
    uint8_t *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    memset(memory, 1, SIZE);
    struct bytes mapped = {memory + MARGIN, SIZE - MARGIN};
    window_give_back(mapped, (struct bytes){memory, MEGABYTE});
    window_give_back(mapped, (struct bytes){mapped.data, MEGABYTE});
    assert_int_equal(mapped.data[MEGABYTE / 2], 0);
    assert_null(memchr(memory, 0, MARGIN));
    assert_null(memchr(mapped.data + MEGABYTE, 0, mapped.size - MEGABYTE));
    munmap(memory, SIZE);
}
#endif

TEST(a_small_file_is_not_even_touched)
{
    assert_false(window_pays((struct bytes){NULL, MEGABYTE}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
#ifdef __linux__
        cmocka_unit_test(only_the_mapping_is_given_back),
        cmocka_unit_test(only_whole_pages_of_a_part_are_given_back),
#endif
        cmocka_unit_test(a_small_file_is_not_even_touched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
