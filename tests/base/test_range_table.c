#include "base/range_table.h"
#include "support/unit.h"

enum {
    SPACE = 64,
    ROUNDS = 2000
};

static void check_against_painting(uint64_t *seed, enum overlap_winner winner)
{
    uint32_t painted[SPACE];
    for (size_t at = 0; at < SPACE; at++)
        painted[at] = NO_ID;
    SCOPED_VECTOR struct range_table table = {0};
    for (size_t left = random_below(seed, 24); left > 0; left--) {
        code_address start = random_below(seed, SPACE), end = random_below(seed, SPACE);
        uint32_t owner = random_below(seed, 12);
        range_table_add(&table, start, end, owner);
        for (code_address at = start; at < end; at++)
            if (painted[at] == NO_ID || (owner < painted[at]) == (winner == LOWEST_OWNER))
                painted[at] = owner;
    }
    range_table_finish(&table, winner);
    for (code_address at = 0; at < SPACE; at++)
        assert_int_equal(range_table_find(&table, at), painted[at]);
}

TEST(the_winner_owns_each_address)
{
    uint64_t seed = 1;
    for (int i = 0; i < ROUNDS; i++)
        check_against_painting(&seed, i % 2 ? LOWEST_OWNER : HIGHEST_OWNER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_winner_owns_each_address)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
