#include "view/listing/labels.h"
#include "view/listing/lanes.h"

#include "support/unit.h"

enum {
    MAX_ROWS = 240
};

// Labels a listing in which row i branches to targets[i], or nowhere.
static size_t label_rows(const uint32_t *targets, uint32_t row_count, struct label *labels)
{
    size_t count = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        struct label label = {row, row, row};
        bool is_target = false;
        for (uint32_t from = 0; from < row_count; from++) {
            if (targets[from] == row) {
                is_target = true;
                label.first = MINIMUM(label.first, from);
                label.last = MAXIMUM(label.last, from);
            }
        }
        if (is_target)
            labels[count++] = label;
    }
    number_labels(labels, count);
    return count;
}

// Where gas would take the branch in row `from`.
static uint32_t resolve(const struct label *labels, size_t count, uint32_t from, uint32_t to)
{
    uint32_t number = NO_ID, found = NO_ID;
    for (size_t i = 0; i < count; i++)
        number = labels[i].row == to ? labels[i].number : number;
    for (size_t i = 0; i < count; i++) {
        if (labels[i].number == number && to > from && labels[i].row > from)
            return labels[i].row;
        if (labels[i].number == number && to <= from && labels[i].row <= from)
            found = labels[i].row;
    }
    return found;
}

TEST(crossing_branches_get_different_numbers)
{
    // je 1f; 0: ...; ...; 1: jbe 0b
    const uint32_t targets[] = {3, NO_ID, NO_ID, 1};
    struct label labels[2];
    assert_int_equal(label_rows(targets, 4, labels), 2);
    assert_int_equal(labels[0].number + labels[1].number, 1);
    assert_int_equal(resolve(labels, 2, 0, 3), 3);
    assert_int_equal(resolve(labels, 2, 3, 1), 1);
}

TEST(inner_loops_reuse_zero)
{
    // 1: ...; 0: ...; jne 0b; 0: ...; jne 0b; jne 1b
    const uint32_t targets[] = {NO_ID, NO_ID, 1, NO_ID, 3, 0};
    struct label labels[3];
    assert_int_equal(label_rows(targets, 6, labels), 3);
    assert_int_equal(labels[0].number, 1);
    assert_int_equal(labels[1].number, 0);
    assert_int_equal(labels[2].number, 0);
}

TEST(every_branch_resolves_to_its_target)
{
    uint64_t seed = 3;
    for (int round = 0; round < 500; round++) {
        uint32_t targets[MAX_ROWS], row_count = 1 + random_below(&seed, MAX_ROWS);
        for (uint32_t row = 0; row < row_count; row++)
            targets[row] = random_below(&seed, 3) ? NO_ID : random_below(&seed, row_count);
        struct label labels[MAX_ROWS];
        size_t count = label_rows(targets, row_count, labels);
        for (uint32_t row = 0; row < row_count; row++) {
            if (targets[row] != NO_ID)
                assert_int_equal(resolve(labels, count, row, targets[row]), targets[row]);
        }
    }
}

TEST(arrows_never_share_a_cell_and_the_first_always_fit)
{
    uint64_t seed = 4;
    for (int round = 0; round < 500; round++) {
        struct lane_claim claims[40];
        uint32_t limit = 1 + random_below(&seed, MAX_LANES);
        for (size_t i = 0; i < ARRAY_LENGTH(claims); i++) {
            uint32_t first = random_below(&seed, MAX_ROWS);
            uint32_t last = first + random_below(&seed, 30);
            claims[i] = (struct lane_claim){first, MINIMUM(last, MAX_ROWS - 1)};
        }
        uint32_t lane_count = assign_lanes(claims, ARRAY_LENGTH(claims), MAX_ROWS, limit);
        assert_in_range(lane_count, 1, limit);
        bool taken[MAX_ROWS][MAX_LANES] = {0};
        for (size_t i = 0; i < ARRAY_LENGTH(claims); i++) {
            assert_true(claims[i].lane < lane_count || (claims[i].lane == NO_ID && i >= limit));
            for (size_t row = claims[i].first; claims[i].lane != NO_ID && row <= claims[i].last;
                 row++) {
                assert_false(taken[row][claims[i].lane]);
                taken[row][claims[i].lane] = true;
            }
        }
    }
}

TEST(nested_arrows_nest)
{
    struct lane_claim claims[] = {{0, 9}, {3, 4}, {2, 6}};
    assert_int_equal(assign_lanes(claims, 3, 10, 4), 3);
    assert_int_equal(claims[1].lane, 0);
    assert_int_equal(claims[2].lane, 1);
    assert_int_equal(claims[0].lane, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crossing_branches_get_different_numbers),
        cmocka_unit_test(inner_loops_reuse_zero),
        cmocka_unit_test(every_branch_resolves_to_its_target),
        cmocka_unit_test(arrows_never_share_a_cell_and_the_first_always_fit),
        cmocka_unit_test(nested_arrows_nest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
