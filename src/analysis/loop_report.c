#include "analysis/loop_report.h"

#include "analysis/iteration_time.h"
#include "analysis/loop_paths.h"
#include "query/positions.h"

#include <assert.h>

static void update_ratios(struct loop_report *report, const ratio_list *ratios)
{
    for (size_t i = 0; i < ratios->count; i++)
        report->ratios[i] = ratio_value(&ratios->items[i], report->costs);
}

void loop_reports_sum_costs(struct loop_reports *reports, const struct function_analysis *analysis)
{
    size_t width = analysis->width;
    for (size_t i = 0; i < reports->count * width; i++)
        reports->costs[i] = reports->own_costs[i] = (struct cost){0};
    vector_each(block, &analysis->graph.blocks) {
        uint32_t loop = analysis->loops.innermost[vector_index(&analysis->graph.blocks, block)];
        if (loop != NO_ID)
            analysis_sum(analysis, block->first_instruction, block->instruction_count,
                         reports->items[loop].own_costs);
    }
    // Inner loops follow their parent, so going backwards each is complete when it is reached.
    for (size_t loop = reports->count; loop-- > 0;) {
        struct loop_report *report = &reports->items[loop];
        add_costs(report->costs, report->own_costs, width);
        update_ratios(report, &analysis->analyser->ratios);
        if (report->loop->parent != NO_ID)
            add_costs(reports->items[report->loop->parent].costs, report->costs, width);
    }
}

void loop_reports_count_recursion_once(struct loop_reports *reports,
                                       const struct function_analysis *analysis)
{
    analysis_recount(analysis, analysis_loop_sets(analysis), reports->costs);
    // The own costs are still plain sums, but cannot be more than the whole.
    size_t column = analysis->ranking_column;
    vector_each(report, reports)
        report->own_costs[column] = cost_at_most(report->own_costs[column], report->costs[column]);
}

static void find_positions(struct loop_report *report)
{
    if (!report->loop->location.position.line)
        return;
    report->position = report->loop->location.position;
    if (!report->position.is_system)
        return;
    struct source_position own = users_position(report->loop->location);
    if (own.file && !own.is_system)
        report->called_from = own;
}

static void classify(struct loop_report *report, const struct loop_path *path)
{
    report->body = path->body;
    report->vector_bits = loop_body_vector_bits(&path->body);
    if (report->vector_bits)
        report->work = loop_body_is_mostly_scalar(&path->body) ? WORK_MOSTLY_SCALAR : WORK_VECTOR;
    else
        report->work = path->is_around_vector ? WORK_SCALAR_AROUND_VECTOR : WORK_SCALAR;
    if (path->is_not_repeated)
        report->shape = SHAPE_NOT_REPEATED;
    else if (report->loop->is_irreducible)
        report->shape = SHAPE_IRREDUCIBLE;
}

static void find_hottest(struct loop_reports *reports, const struct function_analysis *analysis)
{
    SCOPED_FREE struct cost *most = allocate(reports->count, sizeof *most);
    for (uint32_t i = 0; i < analysis->graph.instructions.count; i++) {
        if (analysis->sampled[i] == NO_ID)
            continue;
        struct cost cost = *analysis_costs(analysis, i);
        for (uint32_t loop = loop_of_instruction(&analysis->loops, &analysis->graph, i);
             loop != NO_ID; loop = reports->items[loop].loop->parent) {
            struct loop_report *report = &reports->items[loop];
            if (report->hottest_location != NO_ID && cost_compare(cost, most[loop]) >= 0)
                break;
            most[loop] = cost;
            report->hottest_location = analysis->sampled[i];
        }
    }
}

static void add_accesses(struct loop_reports *reports, const struct function_analysis *analysis)
{
    const struct access_summary *accesses = analysis->analyser->location_accesses;
    for (size_t i = 0; accesses && i < analysis->locations.count; i++) {
        struct located at = analysis->locations.items[i];
        uint32_t loop = loop_of_instruction(&analysis->loops, &analysis->graph, at.instruction);
        if (loop != NO_ID)
            access_summary_add(&reports->items[loop].accesses, &accesses[at.location]);
    }
}

void loop_reports_init(struct loop_reports *reports, const struct function_analysis *analysis)
{
    size_t count = analysis->loops.loops.count, width = analysis->width;
    *reports = (struct loop_reports){.items = allocate(count, sizeof *reports->items),
                                     .count = count,
                                     .costs = allocate(count * width, sizeof(struct cost)),
                                     .own_costs = allocate(count * width, sizeof(struct cost))};
    for (size_t id = 0; id < count; id++) {
        const struct loop *loop = &analysis->loops.loops.items[id];
        reports->items[id] = (struct loop_report){
            .loop = loop,
            .header = loop_header_address(&analysis->graph, loop),
            .costs = &reports->costs[id * width],
            .own_costs = &reports->own_costs[id * width],
            .hottest_location = NO_ID,
            .trips =
                analysis->executions.loops ? analysis->executions.loops[id] : (struct trips){0},
            .compilations = 1,
        };
        find_positions(&reports->items[id]);
    }
    loop_reports_sum_costs(reports, analysis);
    SCOPED_FREE struct loop_path *paths =
        find_loop_paths(analysis, reports->own_costs, reports->costs);
    for (size_t id = 0; id < count; id++) {
        struct loop_report *report = &reports->items[id];
        classify(report, &paths[id]);
        report->ns_per_iteration =
            ns_per_counted_iteration(analysis->analyser, *report->costs, report->trips);
    }
    find_hottest(reports, analysis);
    add_accesses(reports, analysis);
}

void loop_reports_deinit(struct loop_reports *reports)
{
    free(reports->items);
    free(reports->costs);
    free(reports->own_costs);
}

void loop_report_absorb(struct loop_report *outer, const struct loop_report *inner,
                        const struct analyser *analyser)
{
    assert(!analyser->location_totals);
    add_costs(outer->own_costs, inner->own_costs, analyser->selection->series.count);
    access_summary_add(&outer->accesses, &inner->accesses);
}

void loop_report_merge(struct loop_report *sum, const struct loop_report *more,
                       const struct analyser *analyser)
{
    loop_report_absorb(sum, more, analyser);
    add_costs(sum->costs, more->costs, analyser->selection->series.count);
    update_ratios(sum, &analyser->ratios);
    sum->trips.entries += more->trips.entries;
    sum->trips.iterations += more->trips.iterations;
    sum->trips.is_exact &= more->trips.is_exact;
    sum->trips.is_known &= more->trips.is_known;
    sum->ns_per_iteration = ns_per_counted_iteration(analyser, *sum->costs, sum->trips);
    sum->compilations += more->compilations;
}
