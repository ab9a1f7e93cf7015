#include "support/unit.h"

#ifdef __linux__

#include "record/stacks/copy_budget.h"

enum {
    KIB = 1 << 10,
    MIB = 1 << 20
};

TEST(the_rate_gives_way_before_the_copy)
{
    static const struct {
        size_t buffer_size, cpu_count;
        bool is_rate_chosen;
        uint32_t rate, copy_size;
    } cases[] = {
        // clang-format off
        {8 * MIB,   16,   false,   4000, 32 * KIB},
        {4 * MIB,   2,    false,   4000, 32 * KIB},
        {1 * MIB,   16,   false,   1000, 32 * KIB},
        {512 * KIB, 128,  false,   500,  32 * KIB},
        {2 * MIB,   128,  false,   500,  32 * KIB},
        {256 * KIB, 1024, false,   250,  8 * KIB},
        {2 * MIB,   128,  true,    4000, 4 * KIB},
        {512 * KIB, 2,    true,    4000, 4 * KIB},
        {128 * KIB, 2,    true,    4000, 0},
        // clang-format on
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct copy_budget budget = copy_budget_for(4000, cases[i].is_rate_chosen,
                                                    cases[i].buffer_size, cases[i].cpu_count);
        assert_int_equal(budget.rate, cases[i].rate);
        assert_int_equal(budget.copy_size, cases[i].copy_size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_rate_gives_way_before_the_copy)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    return 0; // the recorder is not built here
}

#endif
