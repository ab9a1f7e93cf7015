#include "analysis/diff/comparison.h"

#include "analysis/diff/rows.h"
#include "query/input_parts.h"
#include "query/waits.h"

#include <math.h>

enum {
    // In all runs together. A row with fewer can hardly stand out, so it is never flagged, and need
    // not widen the errors of the others.
    FEWEST_TELLING_SAMPLES = 10
};

// Adds the cost of each set to `sums[set * stride]`.
static void add_sets(const struct selection *selection, bool with_callees,
                     const membership_list *members, size_t set_count, struct cost *sums,
                     size_t stride)
{
    if (with_callees) {
        SCOPED_FREE struct cost *totals =
            selection_totals_of_members(selection, members, set_count);
        for (size_t set = 0; set < set_count; set++)
            cost_add(&sums[set * stride], totals[set * selection->series.count]);
        return;
    }
    SCOPED_FREE struct cost *costs = selection_costs_by_waiter(selection);
    vector_each(member, members)
        cost_add(&sums[member->set * stride], costs[member->location]);
}

// `costs` has one for each row and run.
static void add_runs(struct comparison *comparison, const struct build *build,
                     const struct build_rows *rows, struct cost *costs)
{
    const struct design *design = &comparison->request.design;
    bool with_callees = comparison->request.with_callees;
    SCOPED(input_parts_deinit) struct input_parts parts;
    input_parts_init(&parts, build->selection, build->run_count);
    for (size_t i = 0; i < parts.count; i++) {
        uint32_t run = build->runs[i];
        const struct selection *selection = input_part(&parts, i);
        add_sets(selection, with_callees, &rows->members, comparison->rows.count, costs + run,
                 design_run_count(design));
        vector_each(tally, &selection->profile->tallies) {
            if (selection_series_of(selection, tally) == 0)
                cost_add(&comparison->whole_costs[run], tally->cost);
        }
        if (build->chosen)
            add_sets(selection, with_callees, &rows->chosen, 1, comparison->run_costs + run, 1);
        else
            comparison->run_costs[run] = comparison->whole_costs[run];
    }
}

static bool is_telling(const struct cost *costs, size_t run_count)
{
    uint64_t samples = 0;
    for (size_t run = 0; run < run_count; run++)
        samples = saturating_add(samples, costs[run].samples);
    return samples >= FEWEST_TELLING_SAMPLES;
}

static void judge(struct compared *row, const struct cost *costs, const struct design *design,
                  struct error_bars *bars)
{
    row->difference = difference_of(costs, design, 1);
    row->error = error_bar(bars, row->difference);
    row->is_significant = is_telling(costs, design_run_count(design)) &&
                          fabs(row->difference.new - row->difference.old) > row->error;
}

struct compared compare_totals(const struct cost *costs, const struct design *design)
{
    struct compared total = {0};
    judge(&total, costs, design, &(struct error_bars){1, design->risk});
    return total;
}

static void judge_rows(struct comparison *comparison, const struct cost *costs)
{
    const struct design *design = &comparison->request.design;
    size_t run_count = design_run_count(design);
    struct error_bars bars = {0, design->risk};
    for (size_t row = 0; row < comparison->rows.count; row++)
        bars.comparisons += is_telling(costs + row * run_count, run_count);
    for (size_t row = 0; row < comparison->rows.count; row++)
        judge(&comparison->rows.items[row], costs + row * run_count, design, &bars);
}

static int compare_rows(const void *first, const void *second)
{
    const struct compared *a = first, *b = second;
    int order = COMPARE(fabs(b->difference.new - b->difference.old),
                        fabs(a->difference.new - a->difference.old));
    order = order ? order : COMPARE(b->difference.old, a->difference.old);
    order = order ? order : COMPARE(a->key.counterpart, b->key.counterpart);
    order = order ? order : COMPARE(a->key.line.line, b->key.line.line);
    return order ? order : COMPARE(a->key.rank, b->key.rank);
}

void comparison_init(struct comparison *comparison, struct counterparts *counterparts,
                     struct comparison_request request)
{
    size_t run_count = design_run_count(&request.design), build_count = counterparts->builds.count;
    *comparison = (struct comparison){request};
    comparison->run_costs = allocate(run_count, sizeof *comparison->run_costs);
    comparison->whole_costs = allocate(run_count, sizeof *comparison->whole_costs);
    SCOPED_FREE struct build_rows *rows = allocate(build_count, sizeof *rows);
    find_rows(comparison, counterparts, rows);

    SCOPED_FREE struct cost *costs = allocate(comparison->rows.count * run_count, sizeof *costs);
    for (size_t build = 0; build < build_count; build++) {
        add_runs(comparison, &counterparts->builds.items[build], &rows[build], costs);
        build_rows_deinit(&rows[build]);
    }
    comparison->total = compare_totals(comparison->run_costs, &request.design);
    judge_rows(comparison, costs);
    vector_keep_if(row, &comparison->rows,
                   request.unit != COMPARE_LOOPS || row->difference.old || row->difference.new);
    vector_sort(&comparison->rows, compare_rows);
}

void comparison_deinit(struct comparison *comparison)
{
    map_deinit(&comparison->rows);
    arena_deinit(&comparison->arena);
    free(comparison->run_costs);
    free(comparison->whole_costs);
}
