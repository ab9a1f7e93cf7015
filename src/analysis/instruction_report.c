#include "analysis/instruction_report.h"

#include "analysis/skid.h"

#include <math.h>

enum {
    LEAST_NAMED_PERCENT = 1 // of all samples, in the function
};

static void add_accesses(struct instruction_report *report,
                         const struct function_analysis *analysis, uint32_t index)
{
    vector_each(at, &analysis->locations) {
        if (at->instruction == index)
            access_summary_add(&report->accesses,
                               &analysis->analyser->location_accesses[at->location]);
    }
}

static void add_branches(struct instruction_report *report,
                         const struct function_analysis *analysis, uint32_t index)
{
    const struct execution *execution = &analysis->executions.instructions[index];
    const struct branch_tally *taken = &execution->taken;
    report->executed = execution->count;
    report->runs_with_previous =
        index > 0 && execution[-1].count == execution->count &&
        analysis->graph.steps[index - 1].block == analysis->graph.steps[index].block;
    report->taken = *taken;
    report->cycles = branch_mean_cycles(taken);
    if (execution->count && report->instruction->flow == FLOW_CONDITIONAL)
        report->taken_percent = 100 * ((double)taken->after_run / (double)execution->count);
    if (taken->judged)
        report->mispredicted_percent = 100 * (double)taken->mispredicted / (double)taken->judged;
    const struct branch_edge *edges = analysis->executions.edges.items;
    if (execution->edge_count && branch_is_indirect(edges[execution->first_edge].kind)) {
        report->targets = &edges[execution->first_edge];
        report->target_count = execution->edge_count;
    }
}

struct instruction_report instruction_report_of(const struct function_analysis *analysis,
                                                uint32_t instruction)
{
    struct instruction_report report = {
        .instruction = &analysis->graph.instructions.items[instruction],
        .loop = loop_of_instruction(&analysis->loops, &analysis->graph, instruction),
        .costs = analysis_costs(analysis, instruction),
        .skid_cause = analysis_skid_cause(analysis, instruction),
        .taken_percent = NAN,
        .mispredicted_percent = NAN,
        .cycles = NAN,
    };
    if (analysis->analyser->location_accesses && analysis->sampled[instruction] != NO_ID)
        add_accesses(&report, analysis, instruction);
    if (analysis->executions.instructions)
        add_branches(&report, analysis, instruction);
    return report;
}

const char *instruction_data_name(const struct function_analysis *analysis, uint32_t instruction)
{
    uint64_t all = selection_total(analysis->analyser->selection).samples;
    bool matters =
        (analysis->analyser->names_cold_data ||
         100 * analysis->self.samples >= LEAST_NAMED_PERCENT * all) &&
        (analysis->graph.instructions.items[instruction].traits & (TRAIT_LOAD | TRAIT_STORE)) &&
        analysis_is_in_sampled_block(analysis, instruction);
    return matters ? access_name_of(analysis->names, instruction).text : NULL;
}
