// The reports on a made-up function of two nested loops, and their wording.
#include "view/instruction_wording.h"
#include "view/loop_wording.h"

#include "support/unit.h"

#include <math.h>

enum {
    LENGTH = 6,
    OUTER = 0,
    INNER = 1
};

static const struct row {
    enum flow flow;
    code_address target;
    uint16_t traits;
    uint64_t cycles, instructions; // samples of each
} rows[LENGTH] = {
    {.cycles = 10, .instructions = 10},                       // the outer loop's header
    {.traits = TRAIT_DIVIDE, .cycles = 5, .instructions = 5}, // the inner loop's
    {.cycles = 70, .instructions = 25},
    {.flow = FLOW_CONDITIONAL, .target = 1, .cycles = 5, .instructions = 10},
    {.flow = FLOW_CONDITIONAL, .target = 0, .cycles = 10, .instructions = 10},
    {.flow = FLOW_RETURN},
};

struct example {
    struct event event;
    struct series series[2];
    struct selection selection;
    struct ratio ipc;
    struct analyser analyser;
    struct function_analysis analysis;
    struct loop_reports loops;
};

static void example_init(struct example *self)
{
    *self = (struct example){
        .event = {.bare_name = "cycles"},
        .series = {{.event = &self->event}},
        .selection = {.series = {self->series, 2}},
        .ipc = {.counted = 1, .per = 0},
        .analyser = {.selection = &self->selection, .ratios = {&self->ipc, 1}},
        .analysis = {.analyser = &self->analyser,
                     .width = 2,
                     .series_count = 2,
                     .costs = allocate(LENGTH, sizeof(struct cost[2])),
                     .sampled = allocate_ids(LENGTH)},
    };
    struct function_analysis *analysis = &self->analysis;
    struct instruction code[LENGTH];
    for (uint32_t i = 0; i < LENGTH; i++) {
        const struct row *row = &rows[i];
        code[i] = (struct instruction){.address = i,
                                       .target = row->target,
                                       .flow = row->flow,
                                       .traits = row->traits,
                                       .length = 1,
                                       .has_target = row->flow == FLOW_CONDITIONAL};
        struct cost *costs = analysis_costs(analysis, i);
        costs[0] = (struct cost){row->cycles, row->cycles};
        costs[1] = (struct cost){row->instructions, row->instructions};
        cost_add(&analysis->self, costs[0]);
        analysis->sampled[i] = row->cycles ? i : NO_ID;
    }
    flow_from_instructions(code, LENGTH, NULL, &analysis->graph);
    loops_find(&analysis->graph, NULL, NULL, &analysis->loops);
    loop_reports_init(&self->loops, analysis);
}

static void example_deinit(struct example *self)
{
    loop_reports_deinit(&self->loops);
    function_analysis_deinit(&self->analysis);
}

TEST(a_loop_has_its_costs_with_and_without_inner_loops)
{
    SCOPED(example_deinit) struct example example;
    example_init(&example);
    assert_int_equal(example.loops.count, 2);
    const struct loop_report *outer = &example.loops.items[OUTER],
                             *inner = &example.loops.items[INNER];
    assert_int_equal(outer->costs->samples, 100);
    assert_int_equal(outer->own_costs->samples, 20);
    assert_float_equal(outer->ratios[0], 0.6, 1e-6);
    assert_int_equal(outer->hottest_location, 2);
    assert_int_equal(inner->header, 1);
    assert_int_equal(inner->costs->samples, 80);
    assert_float_equal(inner->ratios[0], 0.5, 1e-6);

    SCOPED_BUFFER struct buffer traits = {0};
    add_loop_traits(&traits, inner);
    assert_string_equal(buffer_string(&traits), "scalar, 1 division");
}

TEST(merging_adds_figures_and_works_ratios_out_again)
{
    SCOPED(example_deinit) struct example example;
    example_init(&example);
    struct loop_report *sum = &example.loops.items[OUTER], *more = &example.loops.items[INNER];
    sum->trips = (struct trips){.entries = 1, .iterations = 10, .is_exact = true};
    more->trips = (struct trips){.entries = 1, .iterations = 5};
    loop_report_merge(sum, more, &example.analyser);
    assert_int_equal(sum->compilations, 2);
    assert_int_equal(sum->costs->samples, 180);
    assert_float_equal(sum->ratios[0], 100.0 / 180, 1e-6);

    SCOPED_BUFFER struct buffer trips = {0};
    add_trips(&trips, sum->trips);
    assert_string_equal(buffer_string(&trips), "~7.5 iterations");
}

TEST(samples_after_a_division_are_skid_unless_the_event_is_precise)
{
    SCOPED(example_deinit) struct example example;
    example_init(&example);
    assert_string_equal(instruction_report_of(&example.analysis, 2).skid_cause, "division");
    assert_null(instruction_report_of(&example.analysis, 3).skid_cause);
    example.event.is_precise = true;
    assert_null(instruction_report_of(&example.analysis, 2).skid_cause);
}

TEST(a_branch_says_how_often_it_was_taken)
{
    SCOPED(example_deinit) struct example example;
    example_init(&example);
    assert_true(isnan(instruction_report_of(&example.analysis, 3).taken_percent));
    struct execution *executions = allocate(LENGTH, sizeof *executions);
    example.analysis.executions.instructions = executions;
    executions[2].count = 40;
    executions[3] =
        (struct execution){40, {.count = 30, .after_run = 30, .judged = 30, .mispredicted = 3}};
    struct instruction_report report = instruction_report_of(&example.analysis, 3);
    assert_int_equal(report.loop, INNER);
    assert_true(report.runs_with_previous);

    SCOPED_BUFFER struct buffer remark = {0};
    add_instruction_remarks(&remark, &example.analysis, &report);
    assert_string_equal(buffer_string(&remark), "taken 75.0%, 10.0% mispredicted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_has_its_costs_with_and_without_inner_loops),
        cmocka_unit_test(merging_adds_figures_and_works_ratios_out_again),
        cmocka_unit_test(samples_after_a_division_are_skid_unless_the_event_is_precise),
        cmocka_unit_test(a_branch_says_how_often_it_was_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
