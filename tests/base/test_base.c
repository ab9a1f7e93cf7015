#include "base/buffer.h"
#include "base/bytes.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/workers.h"

#include "support/unit.h"

TEST(map_counts_as_an_array_does)
{
    enum {
        KEYS = 5000
    };
    static uint32_t expected[KEYS];
    SCOPED_MAP MAP(struct { uint64_t key, hits; }) map = {0};
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        uint64_t key = random_below(&seed, KEYS);
        expected[key]++;
        map_entry(&map, key << 40)->hits++;
    }
    for (uint64_t key = 0; key < KEYS; key++) {
        __typeof__(map.items) entry = map_find(&map, key << 40);
        assert_int_equal(entry ? entry->hits : 0, expected[key]);
    }
}

TEST(filtering_keeps_the_order_of_what_a_set_has_not_seen)
{
    static const uint32_t given[] = {3, 1, 3, 4, 1, 5}, distinct[] = {3, 1, 4, 5};
    SCOPED_VECTOR id_list numbers = {0};
    SCOPED_MAP MAP(struct { uint32_t key; }) seen = {0};
    assert_false(vector_contains(&numbers, 0));
    for (size_t i = 0; i < ARRAY_LENGTH(given); i++)
        vector_push(&numbers, given[i]);
    vector_keep_if(number, &numbers, map_add(&seen, *number));
    assert_int_equal(numbers.count, ARRAY_LENGTH(distinct));
    assert_memory_equal(numbers.items, distinct, sizeof distinct);
    assert_true(vector_contains(&numbers, 5));
    assert_false(vector_contains(&numbers, 2));
}

TEST(sorting_is_ordered_and_stable)
{
    static struct sort_item items[3000];
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        size_t count = random_below(&seed, round % 2 ? 40 : ARRAY_LENGTH(items));
        uint64_t mask = random_next(&seed), sum = 0;
        mask &= random_next(&seed) << random_below(&seed, 64);
        for (uint32_t i = 0; i < count; i++) {
            items[i] = (struct sort_item){random_next(&seed) & mask, i};
            sum += items[i].key * i;
        }
        sort_by_key(items, count);
        for (size_t i = 0; i < count; i++) {
            sum -= items[i].key * items[i].index;
            if (i > 0 && items[i - 1].key >= items[i].key)
                assert_true(items[i - 1].key == items[i].key &&
                            items[i - 1].index < items[i].index);
            assert_true(count_up_to(items, count, key, items[i].key) > i);
        }
        assert_int_equal(sum, 0);
    }
}

TEST(cursor_overrun_is_sticky)
{
    const uint8_t data[] = {1, 2, 3, 4, 5};
    struct cursor cursor = cursor_over((struct bytes){data, sizeof data}, !HOST_IS_BIG_ENDIAN);
    assert_int_equal(cursor_u32(&cursor), 0x01020304);
    assert_false(cursor.overrun);
    assert_int_equal(cursor_u16(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.overrun);
}

TEST(numbers_are_written_as_printf_does)
{
    SCOPED_BUFFER struct buffer text = {0};
    buffer_add_decimal(&text, 0);
    buffer_add_char(&text, ' ');
    buffer_add_hex(&text, UINT64_MAX - 1);
    buffer_add_char(&text, ' ');
    buffer_add_grouped(&text, 999);
    buffer_add_char(&text, ' ');
    buffer_add_grouped(&text, UINT64_MAX);
    assert_string_equal(buffer_string(&text), "0 fffffffffffffffe 999 18,446,744,073,709,551,615");
}

TEST(padded_numbers_of_any_length_agree_with_printf)
{
    uint64_t seed = 1, power = 1;
    for (int i = 0; i<2000; i++, power = power> UINT64_MAX / 10 ? 1 : power * 10) {
        uint64_t value = i % 3 ? power - i % 3 + 1 : random_next(&seed) >> random_below(&seed, 64);
        int width = (int)random_below(&seed, 21);
        SCOPED_BUFFER struct buffer text = {0};
        buffer_add_decimal_in(&text, value, width, '0');
        buffer_add_hex_in(&text, value, width, ' ');
        SCOPED_FREE char *expected =
            string_format("%0*ju%*jx", width, (uintmax_t)value, width, (uintmax_t)value);
        assert_string_equal(buffer_string(&text), expected);
    }
}

TEST(plain_text_ends_at_the_first_other_byte_wherever_that_is)
{
    static const char others[] = {'\0', '\x1f', '\x7f', '\x80', '\xff', '"', ','};
    char text[50];
    for (size_t at = 0; at < sizeof text; at++) {
        for (size_t i = 0; i < sizeof others; i++) {
            memset(text, i % 2 ? ' ' : '~', sizeof text);
            text[at] = others[i];
            assert_int_equal(plain_length_without(text, sizeof text, '"', ','), at);
            assert_int_equal(plain_length(text, at / 2), at / 2);
        }
    }
}

TEST(a_decimal_is_digits_up_to_a_limit)
{
    static const char *const refused[] = {"", "-1", "+1", " 1", "x", "101", "18446744073709551616"};
    uint64_t number = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(refused); i++)
        assert_false(text_take_decimal(&(const char *){refused[i]}, 100, &number));
    assert_false(text_take_decimal(&(const char *){"18446744073709551616"}, UINT64_MAX, &number));
    const char *text = "0100,2";
    assert_true(text_take_decimal(&text, 100, &number));
    assert_int_equal(number, 100);
    assert_string_equal(text, ",2");
}

TEST(pooled_strings_are_equal_by_pointer)
{
    SCOPED(string_pool_deinit) struct string_pool pool = {0};
    const char *first = string_pool_add(&pool, "mainly", 4);
    assert_string_equal(first, "main");
    assert_ptr_equal(string_pool_add_string(&pool, "main"), first);
    assert_ptr_not_equal(string_pool_add_string(&pool, "mai"), first);
}

static void mark(void *context, size_t task, unsigned worker)
{
    ((uint8_t *)context)[task] += worker < 4;
}

TEST(workers_run_each_task_once)
{
    uint8_t runs[1000] = {0};
    workers_run(4, sizeof runs, mark, runs);
    for (size_t i = 0; i < sizeof runs; i++)
        assert_int_equal(runs[i], 1);
}

struct queue {
    struct turns turns;
    VECTOR(const size_t *) numbers;
};

static void join_queue(void *context, struct slice slice)
{
    struct queue *queue = context;
    size_t *numbers = arena_allocate(slice.arena, slice.end - slice.first, sizeof *numbers);
    turn_begin(&queue->turns, slice.first / 7);
    for (size_t number = slice.first; number < slice.end; number++) {
        *numbers = number;
        vector_push(&queue->numbers, numbers++);
    }
    turn_end(&queue->turns);
}

TEST(slices_take_turns_in_order_and_leave_their_memory)
{
    SCOPED(arena_deinit) struct arena arena = {0};
    struct queue queue = {0};
    workers_run_slices((struct slicing){4, 1000, 7, &arena}, join_queue, &queue);
    assert_int_equal(queue.numbers.count, 1000);
    vector_each(number, &queue.numbers)
        assert_int_equal(**number, vector_index(&queue.numbers, number));
    vector_deinit(&queue.numbers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_counts_as_an_array_does),
        cmocka_unit_test(filtering_keeps_the_order_of_what_a_set_has_not_seen),
        cmocka_unit_test(sorting_is_ordered_and_stable),
        cmocka_unit_test(cursor_overrun_is_sticky),
        cmocka_unit_test(numbers_are_written_as_printf_does),
        cmocka_unit_test(padded_numbers_of_any_length_agree_with_printf),
        cmocka_unit_test(plain_text_ends_at_the_first_other_byte_wherever_that_is),
        cmocka_unit_test(a_decimal_is_digits_up_to_a_limit),
        cmocka_unit_test(pooled_strings_are_equal_by_pointer),
        cmocka_unit_test(workers_run_each_task_once),
        cmocka_unit_test(slices_take_turns_in_order_and_leave_their_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
