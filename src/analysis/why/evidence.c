#include "analysis/why/evidence.h"

#include "analysis/why/access_patterns.h"
#include "analysis/why/observations.h"
#include "analysis/why/passes.h"
#include "analysis/why/unsampled_kernel.h"
#include "code/values/loop_counter.h"
#include "query/positions.h"

#include <math.h>

enum {
    RARE_BLOCK = 200,      // it has this many times fewer samples than the spot
    FEWEST_FULL_TRIPS = 10 // with fewer, what unrolling leaves over would matter
};

struct source_position evidence_position(const struct evidence *evidence, uint32_t instruction)
{
    return users_position(debug_info_location(
        evidence->analysis->image, evidence_instruction(evidence, instruction)->address));
}

bool is_always_run(const struct evidence *evidence, uint32_t instruction)
{
    return runs_every_iteration(&evidence->values->digraph, &evidence->analysis->loops,
                                evidence->loop_id,
                                evidence->analysis->graph.steps[instruction].block);
}

static uint64_t samples_at(const struct function_analysis *analysis, uint32_t instruction)
{
    return analysis_costs(analysis, instruction)->samples;
}

// A comparison and the branch after it are one operation, and only the first can be slow.
static uint32_t slow_part(const struct flow_graph *graph, uint32_t block)
{
    uint32_t last = flow_block_last(&graph->blocks.items[block]);
    const struct instruction *code = graph->instructions.items;
    return code[last].flow == FLOW_CONDITIONAL && graph->blocks.items[block].instruction_count > 1
               ? last - 1
               : last;
}

// A block that only divides has no samples, since they land after it.
static uint64_t likely_samples(const struct function_analysis *analysis, const uint64_t *of_block,
                               const struct flow_edge *edge)
{
    const struct flow_graph *graph = &analysis->graph;
    uint32_t last = flow_block_last(&graph->blocks.items[edge->from]);
    uint64_t after = samples_at(analysis, graph->blocks.items[edge->to].first_instruction);
    return of_block[edge->from] +
           (graph->instructions.items[last].traits & TRAIT_DIVIDE ? after / 2 : 0);
}

// The samples at the start of a block go to the end of its busiest predecessor.
static void undo_skid(struct evidence *evidence, const uint64_t *of_block)
{
    const struct function_analysis *analysis = evidence->analysis;
    const struct flow_graph *graph = &analysis->graph;
    bool is_precise = analysis->analyser->selection->series.items[0].event->is_precise;
    SCOPED_FREE uint32_t *before = allocate_ids(graph->blocks.count);
    SCOPED_FREE uint64_t *most = allocate(graph->blocks.count, sizeof *most);
    vector_each(edge, &graph->edges) {
        uint64_t samples = likely_samples(analysis, of_block, edge);
        if (before[edge->to] == NO_ID || samples > most[edge->to]) {
            before[edge->to] = edge->from;
            most[edge->to] = samples;
        }
    }
    for (uint32_t i = 0; i < graph->instructions.count; i++) {
        uint32_t block = graph->steps[i].block, slow = i;
        if (!is_precise && i != graph->blocks.items[block].first_instruction)
            slow = i - 1;
        else if (!is_precise && before[block] != NO_ID)
            slow = slow_part(graph, before[block]);
        evidence->waited[slow] += samples_at(analysis, i);
    }
}

void evidence_weigh(struct evidence *evidence)
{
    const struct function_analysis *analysis = evidence->analysis;
    const struct flow_graph *graph = &analysis->graph;
    evidence->progress = (struct progress){.trips = NAN, .typical_trips = NAN, .nanoseconds = NAN};
    evidence->waited = allocate(graph->instructions.count, sizeof *evidence->waited);
    SCOPED_FREE uint64_t *of_block = allocate(graph->blocks.count, sizeof *of_block);
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        of_block[id] = analysis_block_samples(analysis, id);
        if (spot_loop_of(evidence->function, analysis->loops.innermost[id]) == evidence->loop_id)
            evidence->own_samples += of_block[id];
    }
    undo_skid(evidence, of_block);

    SCOPED_FREE bool *leads_outside = allocate(graph->blocks.count, sizeof *leads_outside);
    vector_each(outside, &evidence->attributed->outside)
        leads_outside[graph->steps[outside->key.instruction].block] = true;
    SCOPED_DIGRAPH struct digraph digraph;
    flow_digraph_init(&digraph, graph, flow_entry_block(graph));
    vector_each(block, &graph->blocks) {
        uint32_t id = vector_index(&graph->blocks, block);
        if (spot_loop_of(evidence->function, analysis->loops.innermost[id]) != evidence->loop_id)
            continue;
        // A block that ran can still have no samples.
        bool is_always = evidence->loop &&
                         runs_every_iteration(&digraph, &analysis->loops, evidence->loop_id, id);
        uint64_t samples = of_block[id] + evidence->waited[slow_part(graph, id)];
        if (!is_always && !leads_outside[id] && samples * RARE_BLOCK <= evidence->own_samples)
            continue;
        evidence->path_length += block->instruction_count * (is_always ? 1 : 0.5);
        for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++)
            vector_push(&evidence->instructions, i);
    }
}

static void report_progress(const struct evidence *evidence)
{
    struct spot *spot = evidence->spot;
    const struct progress *progress = &evidence->progress;
    if (!spot->unrolling)
        return;
    if (spot->unrolling == 1 || progress->trips >= FEWEST_FULL_TRIPS)
        spot->trips = progress->trips * spot->unrolling;
    spot->ns_per_iteration = progress->nanoseconds / spot->unrolling;
}

void evidence_measure(struct evidence *evidence)
{
    evidence->names = evidence->analysis->names;
    const struct value_graph *values = evidence->values = access_names_values(evidence->names);
    loop_values_init(&evidence->evolution, values, evidence->loop_id);
    evaluator_init(&evidence->evaluator, values);
    choose_moments(evidence);
    evidence->spot->is_mostly_unsampled = is_mostly_unsampled(evidence);
    find_carried_chains(&evidence->evolution, &evidence->chains);
    if (evidence->loop)
        measure_progress(evidence);
    measure_accesses(evidence);
    report_progress(evidence);
}

void evidence_deinit(struct evidence *evidence)
{
    vector_deinit(&evidence->instructions);
    free(evidence->waited);
    loop_values_deinit(&evidence->evolution);
    evaluator_deinit(&evidence->evaluator);
    vector_deinit(&evidence->moments);
    chain_list_deinit(&evidence->chains);
    vector_each(access, &evidence->accesses) {
        vector_deinit(&access->copies);
        vector_deinit(&access->addresses);
    }
    vector_deinit(&evidence->accesses);
}
