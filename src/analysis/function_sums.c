// Sums over the instructions of a function.
#include "analysis/function.h"

void analysis_sum(const struct function_analysis *analysis, uint32_t first, uint32_t count,
                  struct cost *sums)
{
    for (uint32_t instruction = first; instruction < first + count; instruction++)
        add_costs(sums, analysis_costs(analysis, instruction), analysis->width);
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
    return (struct instruction_sets){.count = analysis->loops.loops.count,
                                     .innermost = innermost_loop,
                                     .parent = parent_loop,
                                     .context = analysis};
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

void analysis_recount(const struct function_analysis *analysis, struct instruction_sets sets,
                      struct cost *sums)
{
    if (!analysis->is_recursive || !sets.count)
        return;
    SCOPED_VECTOR membership_list members = {0};
    analysis_list_members(analysis, sets, 0, &members);
    SCOPED_FREE struct cost *totals =
        selection_totals_of_members(analysis->analyser->selection, &members, sets.count);
    for (size_t set = 0; set < sets.count; set++)
        sums[set * analysis->width + analysis->ranking_column] =
            totals[set * analysis->series_count];
}

void analysis_keep_only(struct function_analysis *analysis, struct instruction_sets sets)
{
    analysis->self = (struct cost){0};
    for (uint32_t i = 0; i < analysis->graph.instructions.count; i++) {
        if (sets.innermost(sets.context, i) == NO_ID)
            memset(analysis_costs(analysis, i), 0, analysis->width * sizeof *analysis->costs);
        cost_add(&analysis->self, *analysis_costs(analysis, i));
    }
}
