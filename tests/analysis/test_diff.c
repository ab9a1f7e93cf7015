#include "analysis/diff/gate.h"
#include "analysis/diff/looks.h"
#include "base/alignment.h"

#include "support/unit.h"

#include <math.h>
#include <stdlib.h>

enum {
    LONGEST = 40
};

static size_t longest_common(const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count)
{
    size_t lengths[LONGEST + 1][LONGEST + 1] = {0};
    for (size_t i = 0; i < a_count; i++) {
        for (size_t j = 0; j < b_count; j++)
            lengths[i + 1][j + 1] =
                a[i] == b[j] ? lengths[i][j] + 1 : MAXIMUM(lengths[i][j + 1], lengths[i + 1][j]);
    }
    return lengths[a_count][b_count];
}

TEST(alignment_pairs_as_many_equals_as_can_be)
{
    uint64_t seed = 5;
    for (int round = 0; round < 3000; round++) {
        uint64_t old[LONGEST], new[LONGEST], kinds = 1 + random_below(&seed, 6);
        for (size_t i = 0; i < LONGEST; i++) {
            old[i] = random_below(&seed, kinds);
            new[i] = random_below(&seed, kinds);
        }
        size_t old_count = random_below(&seed, LONGEST), new_count = random_below(&seed, LONGEST);
        uint32_t *partners = align_sequences(old, old_count, new, new_count);
        size_t paired = 0, next = 0;
        for (size_t i = 0; i < old_count; i++) {
            if (partners[i] == NO_ID)
                continue;
            assert_in_range(partners[i], next, new_count - 1);
            assert_int_equal(old[i], new[partners[i]]);
            next = partners[i] + 1;
            paired++;
        }
        assert_int_equal(paired, longest_common(old, old_count, new, new_count));
        free(partners);
    }
}

TEST(quantiles_are_those_of_the_printed_tables)
{
    assert_float_equal(student_quantile(0.05, 1), 12.706, 0.002);
    assert_float_equal(student_quantile(0.05, 2), 4.303, 0.002);
    assert_float_equal(student_quantile(0.05, 5), 2.571, 0.002);
    assert_float_equal(student_quantile(0.001, 8), 5.041, 0.002);
    assert_float_equal(student_quantile(0.01, 120), 2.617, 0.002);
}

static double random_normal(uint64_t *seed)
{
    double sum = 0;
    for (int i = 0; i < 12; i++)
        sum += (double)random_below(seed, 1000000) / 1e6;
    return sum - 6;
}

// How many in a thousand comparisons of twenty rows flag any, when the first row grows so much.
static int count_alarms(size_t runs, double spread, double growth)
{
    uint64_t seed = 6;
    struct error_bars bars = {20, WHOLE_RISK};
    int alarms = 0;
    for (int round = 0; round < 1000; round++) {
        bool is_flagged = false;
        for (size_t row = 0; row < bars.comparisons; row++) {
            struct cost costs[10];
            for (size_t run = 0; run < 2 * runs; run++) {
                double mean = 400 * (row == 0 && run >= runs ? growth : 1);
                double samples =
                    mean * (1 + spread * random_normal(&seed)) + sqrt(mean) * random_normal(&seed);
                costs[run] = (struct cost){(uint64_t)samples, 1000 * (uint64_t)samples};
            }
            struct difference difference = difference_of(costs, &(struct design){runs, runs}, 1);
            is_flagged |= fabs(difference.new - difference.old) > error_bar(&bars, difference);
        }
        alarms += is_flagged;
    }
    return alarms;
}

TEST(false_alarms_are_as_rare_as_the_confidence_says)
{
    assert_in_range(count_alarms(1, 0, 1), 20, 65);
    assert_in_range(count_alarms(5, 0.15, 1), 10, 65);
    assert_in_range(count_alarms(5, 0, 1), 0, 65);
    assert_in_range(count_alarms(2, 0.15, 1), 0, 65);
}

TEST(a_fourfold_speed_up_is_found_through_noise)
{
    assert_in_range(count_alarms(5, 0.08, 0.25), 990, 1000);
}

// Student's own data, as R has it under the name "sleep", raised by ten hours: t.test gives
// t = 4.0621 on 9 degrees of freedom for pairs, and 1.8608 on 17.8 for Welch's test.
TEST(both_tests_give_the_published_figures)
{
    static const uint64_t tenths[] = {107, 84,  98,  88,  99, 134, 137, 108, 100, 120,
                                      119, 108, 111, 101, 99, 144, 155, 116, 146, 134};
    struct cost costs[ARRAY_LENGTH(tenths)];
    for (size_t i = 0; i < ARRAY_LENGTH(tenths); i++)
        costs[i] = (struct cost){tenths[i] * 1000000, tenths[i] * 1000000};
    struct design design = {10, 10};
    struct difference welch = difference_of(costs, &design, 1);
    assert_float_equal((welch.new - welch.old) / welch.standard_error, 1.8608, 0.0001);
    assert_int_equal(welch.degrees_of_freedom, 17);
    design.is_paired = true;
    struct difference paired = difference_of(costs, &design, 1);
    assert_float_equal((paired.new - paired.old) / paired.standard_error, 4.0621, 0.0001);
    assert_int_equal(paired.degrees_of_freedom, 9);
}

TEST(the_looks_share_the_whole_risk)
{
    double risk = LAST_LOOK_RISK;
    for (size_t rounds = 0; rounds < MOST_ROUNDS; rounds++)
        risk += early_look_risk(rounds);
    assert_float_equal(risk, WHOLE_RISK, 1e-6);
}

enum {
    SIMULATED_ROUNDS = 60,
    SIMULATED_TRIALS = 1000
};

// A machine whose speed wanders from round to round, and on which one run in twenty takes a third
// longer.
static struct gate simulate_experiment(double growth, uint64_t *seed)
{
    struct cost sides[2][SIMULATED_ROUNDS], costs[2 * SIMULATED_ROUNDS];
    for (size_t rounds = 1;; rounds++) {
        double speed = 1 + 0.1 * random_normal(seed);
        for (int side = 0; side < 2; side++) {
            double hiccup = random_below(seed, 20) ? 1 : 1.33;
            uint64_t samples = (uint64_t)(1e6 * speed * hiccup * (side ? 1 + growth : 1) *
                                          (1 + 0.02 * random_normal(seed)));
            sides[side][rounds - 1] = (struct cost){samples, samples};
            memcpy(costs + side * rounds, sides[side], rounds * sizeof *costs);
        }
        double risk = rounds == SIMULATED_ROUNDS ? LAST_LOOK_RISK : early_look_risk(rounds);
        if (risk == 0)
            continue;
        struct design design = {
            .old_count = rounds, .new_count = rounds, .is_paired = true, .risk = risk};
        struct gate gate = gate_judge(costs, design, 0.05);
        if (gate.is_settled || rounds == SIMULATED_ROUNDS)
            return gate;
    }
}

static int count_verdicts(double growth, enum gate_verdict verdict)
{
    uint64_t seed = 7;
    int count = 0;
    for (int trial = 0; trial < SIMULATED_TRIALS; trial++)
        count += simulate_experiment(growth, &seed).verdict == verdict;
    return count;
}

TEST(looking_again_and_again_keeps_the_gate_right)
{
    assert_in_range(count_verdicts(0, GATE_GREW), 0, 2);
    assert_in_range(count_verdicts(0.10, GATE_PASSED), 0, 2);
    assert_in_range(count_verdicts(0.0501, GATE_PASSED), 1, 25); // the worst case: 2.5%
    assert_in_range(count_verdicts(0, GATE_PASSED), 800, SIMULATED_TRIALS);
    assert_in_range(count_verdicts(0.10, GATE_GREW), 900, SIMULATED_TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alignment_pairs_as_many_equals_as_can_be),
        cmocka_unit_test(quantiles_are_those_of_the_printed_tables),
        cmocka_unit_test(false_alarms_are_as_rare_as_the_confidence_says),
        cmocka_unit_test(a_fourfold_speed_up_is_found_through_noise),
        cmocka_unit_test(both_tests_give_the_published_figures),
        cmocka_unit_test(the_looks_share_the_whole_risk),
        cmocka_unit_test(looking_again_and_again_keeps_the_gate_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
