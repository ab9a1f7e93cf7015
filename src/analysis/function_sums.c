// Sums over the instructions of a study.
#include "analysis/function.h"

void analysis_sum(const struct function_analysis *analysis, uint32_t first, uint32_t count,
                  struct cost *sums)
{
    for (uint32_t instruction = first; instruction < first + count; instruction++)
        add_costs(sums, analysis_costs(analysis, instruction), analysis->width);
}

void analysis_loop_costs(const struct function_analysis *analysis, struct cost **own,
                         struct cost **nested)
{
    size_t count = analysis->loops.loops.count, width = analysis->width;
    *own = allocate(count * width, sizeof **own);
    *nested = allocate(count * width, sizeof **nested);
    vector_each(block, &analysis->graph.blocks) {
        uint32_t loop = analysis->loops.innermost[vector_index(&analysis->graph.blocks, block)];
        if (loop != NO_ID)
            analysis_sum(analysis, block->first_instruction, block->instruction_count,
                         *own + loop * width);
    }
    for (size_t loop = count; loop-- > 0;) {
        uint32_t parent = analysis->loops.loops.items[loop].parent;
        add_costs(*nested + loop * width, *own + loop * width, width);
        if (parent != NO_ID)
            add_costs(*nested + parent * width, *nested + loop * width, width);
    }
}

static uint32_t innermost_loop(const void *context, uint32_t instruction)
{
    const struct function_analysis *analysis = context;
    return loop_of_instruction(&analysis->loops, &analysis->graph, instruction);
}

static uint32_t parent_loop(const void *analysis, uint32_t loop)
{
    return ((const struct function_analysis *)analysis)->loops.loops.items[loop].parent;
}

struct instruction_sets analysis_loop_sets(const struct function_analysis *analysis)
{
    return (struct instruction_sets){analysis->loops.loops.count, innermost_loop, parent_loop,
                                     analysis};
}

void analysis_list_members(const struct function_analysis *analysis, struct instruction_sets sets,
                           uint32_t first_set, membership_list *members)
{
    vector_each(at, &analysis->locations) {
        for (uint32_t set = sets.innermost(sets.context, at->instruction); set != NO_ID;
             set = sets.parent ? sets.parent(sets.context, set) : NO_ID)
            vector_push(members, (struct membership){at->location, first_set + set});
    }
}

void analysis_recount(const struct function_analysis *analysis, const struct selection *selection,
                      struct instruction_sets sets, struct cost *sums)
{
    if (!analysis->is_recursive || !sets.count)
        return;
    SCOPED_VECTOR membership_list members = {0};
    analysis_list_members(analysis, sets, 0, &members);
    SCOPED_FREE struct cost *totals = selection_totals_of_members(selection, &members, sets.count);
    for (size_t set = 0; set < sets.count; set++)
        sums[set * analysis->width + analysis->ranking_column] =
            totals[set * analysis->series_count];
}

struct access_summary analysis_accesses(const struct function_analysis *analysis,
                                        const struct analyser *analyser, uint32_t instruction)
{
    struct access_summary summary = {0};
    if (!analyser->location_accesses || analysis->sampled[instruction] == NO_ID)
        return summary;
    vector_each(at, &analysis->locations) {
        if (at->instruction == instruction)
            access_summary_add(&summary, &analyser->location_accesses[at->location]);
    }
    return summary;
}
