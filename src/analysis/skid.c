#include "analysis/skid.h"

enum {
    FEWEST_SAMPLES = 20,
    LEAST_PERCENT = 10,
    TIMES_THE_CAUSE = 4,
    RETIRED_TOGETHER = 8, // instructions
    RARE_WAY = 50         // it has this many times fewer samples than those to be explained
};

// Whether a block ends in a branch that often goes another way than to `except`.
static bool often_goes_elsewhere(const struct function_analysis *analysis, uint32_t from,
                                 uint32_t except, uint64_t samples)
{
    const struct flow_block *block = &analysis->graph.blocks.items[from];
    const struct flow_edge *edges = &analysis->graph.edges.items[block->first_edge];
    for (uint32_t i = 0; i < block->edge_count; i++) {
        if (edges[i].to != except &&
            analysis_block_samples(analysis, edges[i].to) >= samples / RARE_WAY + 1)
            return true;
    }
    return false;
}

static bool follows_varying_branch(const struct function_analysis *analysis, uint32_t block,
                                   uint64_t samples)
{
    const struct flow_graph *graph = &analysis->graph;
    vector_each(edge, &graph->edges) {
        if (edge->to == block && often_goes_elsewhere(analysis, edge->from, block, samples))
            return true;
    }
    return vector_contains(&graph->cases, graph->blocks.items[block].first_instruction);
}

static bool ends_in_varying_branch(const struct function_analysis *analysis, uint32_t id,
                                   uint64_t samples)
{
    const struct flow_block *block = &analysis->graph.blocks.items[id];
    if (block->edge_count != 2)
        return false;
    const struct flow_edge *edges = &analysis->graph.edges.items[block->first_edge];
    return often_goes_elsewhere(analysis, id, edges[0].to, samples) &&
           often_goes_elsewhere(analysis, id, edges[1].to, samples);
}

// After a mispredicted branch the processor starts afresh, and its first wait is for a load, even
// one that hits. So these samples may all be the branch's, as may those on the branch itself:
//
//           jne 1f              # goes both ways
//           mov (%rsi),%rcx
//     40%   add $1,%rax
static bool may_be_mispredicted(const struct function_analysis *analysis, uint32_t instruction,
                                uint64_t samples)
{
    uint32_t id = analysis->graph.steps[instruction].block;
    const struct flow_block *block = &analysis->graph.blocks.items[id];
    return (instruction - block->first_instruction <= RETIRED_TOGETHER &&
            follows_varying_branch(analysis, id, samples)) ||
           (instruction == flow_block_last(block) && ends_in_varying_branch(analysis, id, samples));
}

const char *analysis_skid_cause(const struct function_analysis *analysis, uint32_t instruction)
{
    const struct event *event = analysis->analyser->selection->series.items[0].event;
    uint64_t samples = analysis_costs(analysis, instruction)->samples;
    if (samples < FEWEST_SAMPLES || 100 * samples < LEAST_PERCENT * analysis->self.samples ||
        event->is_precise || instruction == 0 ||
        analysis->graph.steps[instruction - 1].block != analysis->graph.steps[instruction].block ||
        samples < TIMES_THE_CAUSE * analysis_costs(analysis, instruction - 1)->samples)
        return NULL;
    const struct instruction *cause = &analysis->graph.instructions.items[instruction - 1];
    if (cause->flow != FLOW_NEXT ||
        selection_is_within_call(analysis->analyser->selection, analysis->sampled[instruction]) ||
        strstr(event->bare_name, "branch"))
        return NULL;
    if (cause->traits & TRAIT_DIVIDE)
        return "division";
    if (cause->traits & TRAIT_ATOMIC)
        return "atomic";
    return (cause->traits & TRAIT_LOAD) && !may_be_mispredicted(analysis, instruction, samples)
               ? "load"
               : NULL;
}
