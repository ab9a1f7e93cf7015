#include "code/values/linear.h"
#include "support/unit.h"

enum {
    VALUE_COUNT = MOST_TERMS + 3
};

static int64_t worth(const struct linear *form, const int64_t *numbers)
{
    int64_t sum = form->constant;
    for (uint32_t i = 0; i < form->count; i++)
        sum = wrapping_add(sum, wrapping_multiply(form->factors[i], numbers[form->values[i]]));
    return sum;
}

static void assert_canonical(const struct linear *form)
{
    for (uint32_t i = 0; i < form->count; i++) {
        assert_int_not_equal(form->factors[i], 0);
        assert_int_equal(linear_factor(form, form->values[i]), form->factors[i]);
        assert_true(i == 0 || form->values[i - 1] < form->values[i]);
    }
}

TEST(a_sum_is_worth_what_its_parts_are_or_is_refused)
{
    const int64_t factors[] = {1, -1, 2, -2, 8, INT64_MIN};
    uint64_t seed = 1;
    int refusals = 0;
    for (int round = 0; round < 500; round++) {
        int64_t numbers[VALUE_COUNT];
        for (int i = 0; i < VALUE_COUNT; i++)
            numbers[i] = (int64_t)random_next(&seed);
        struct linear sum = {0};
        int64_t expected = 0;
        for (int i = 0; i < 20; i++) {
            struct linear term = linear_of(random_below(&seed, VALUE_COUNT));
            term.constant = (int64_t)random_next(&seed);
            int64_t factor = factors[random_below(&seed, ARRAY_LENGTH(factors))];
            if (linear_add(&sum, &term, factor))
                expected = wrapping_add(expected, wrapping_multiply(factor, worth(&term, numbers)));
            else
                refusals++;
            assert_int_equal(worth(&sum, numbers), expected);
            assert_canonical(&sum);
        }
    }
    assert_in_range(refusals, 1, 5000);
}

TEST(only_forms_with_the_same_terms_have_a_distance)
{
    struct linear a = linear_of(1), b = linear_of(2), first = a, second = b;
    assert_true(linear_add(&first, &b, 1) && linear_add(&second, &a, 1));
    assert_true(linear_equals(&first, &second));
    first.constant = 24;
    int64_t distance = 0;
    assert_true(linear_distance(&second, &first, &distance));
    assert_int_equal(distance, -24);
    assert_false(linear_distance(&first, &a, &distance));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sum_is_worth_what_its_parts_are_or_is_refused),
        cmocka_unit_test(only_forms_with_the_same_terms_have_a_distance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
