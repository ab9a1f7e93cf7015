// Sums over the instructions of a study.
#include "query/study.h"

void study_sum(const struct study *study, uint32_t first, uint32_t count, struct cost *sums)
{
    for (uint32_t instruction = first; instruction < first + count; instruction++)
        add_costs(sums, study_costs(study, instruction), study->width);
}

void study_loop_costs(const struct study *study, struct cost **own, struct cost **nested)
{
    size_t count = study->loops.loops.count, width = study->width;
    *own = allocate(count * width, sizeof **own);
    *nested = allocate(count * width, sizeof **nested);
    vector_each(block, &study->graph.blocks) {
        uint32_t loop = study->loops.innermost[vector_index(&study->graph.blocks, block)];
        if (loop != NO_ID)
            study_sum(study, block->first_instruction, block->instruction_count,
                      *own + loop * width);
    }
    for (size_t loop = count; loop-- > 0;) {
        uint32_t parent = study->loops.loops.items[loop].parent;
        add_costs(*nested + loop * width, *own + loop * width, width);
        if (parent != NO_ID)
            add_costs(*nested + parent * width, *nested + loop * width, width);
    }
}

static uint32_t innermost_loop(const void *context, uint32_t instruction)
{
    const struct study *study = context;
    return loop_of_instruction(&study->loops, &study->graph, instruction);
}

static uint32_t parent_loop(const void *study, uint32_t loop)
{
    return ((const struct study *)study)->loops.loops.items[loop].parent;
}

struct instruction_sets study_loop_sets(const struct study *study)
{
    return (struct instruction_sets){study->loops.loops.count, innermost_loop, parent_loop, study};
}

void study_list_members(const struct study *study, struct instruction_sets sets, uint32_t first_set,
                        membership_list *members)
{
    vector_each(at, &study->locations) {
        for (uint32_t set = sets.innermost(sets.context, at->instruction); set != NO_ID;
             set = sets.parent ? sets.parent(sets.context, set) : NO_ID)
            vector_push(members, (struct membership){at->location, first_set + set});
    }
}

void study_recount(const struct study *study, const struct selection *selection,
                   struct instruction_sets sets, struct cost *sums)
{
    if (!study->is_recursive || !sets.count)
        return;
    SCOPED_VECTOR membership_list members = {0};
    study_list_members(study, sets, 0, &members);
    SCOPED_FREE struct cost *totals = selection_totals_of_members(selection, &members, sets.count);
    for (size_t set = 0; set < sets.count; set++)
        sums[set * study->width + study->ranking_column] = totals[set * study->series_count];
}

struct access_summary study_accesses(const struct study *study, const struct study_desk *desk,
                                     uint32_t instruction)
{
    struct access_summary summary = {0};
    if (!desk->location_accesses || study->sampled[instruction] == NO_ID)
        return summary;
    vector_each(at, &study->locations) {
        if (at->instruction == instruction)
            access_summary_add(&summary, &desk->location_accesses[at->location]);
    }
    return summary;
}
