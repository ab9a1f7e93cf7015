// After a wrong guess the processor starts afresh, and the first instruction that it then finishes
// takes the blame. So a branch that is hard to predict has a pile after the start of each way:
//
//            jb   1f
//            mov  %r9b,(%rdi,%rax)
//     37%    add  $1,%rax
//         1: add  $1,%r8
//     38%    cmp  %r8,%rdx
#include "analysis/why/findings/finding.h"

#include <math.h>

static const struct cause cause = {"unpredictable-branch", "Unpredictable branch"};

enum {
    FEWEST_IN_PILE = 5,
    LEAST_EXCESS = 4 // cycles an iteration, which is one wrong guess in about four
};

static const double least_pile = 0.03;

struct piles {
    uint32_t branch, count;
    uint64_t samples;
};

// The samples just after a way's first instruction, unless that is slow for reasons of its own.
static uint64_t pile_at(const struct evidence *evidence, uint32_t first)
{
    if (evidence_instruction(evidence, first)->traits & (TRAIT_DIVIDE | TRAIT_ATOMIC))
        return 0;
    vector_each(access, &evidence->accesses) {
        if (access->facts.is_load && vector_contains(&access->copies, first) &&
            (access->facts.pattern == PATTERN_CHASED ||
             access->facts.span > cache_size(evidence, 1)) &&
            access->facts.pattern != PATTERN_SEQUENTIAL)
            return 0;
    }
    // After a way of one instruction they land where the ways meet again.
    const struct flow_graph *graph = &evidence->analysis->graph;
    bool is_whole_way = graph->blocks.items[graph->steps[first].block].instruction_count == 1 &&
                        evidence_instruction(evidence, first)->flow == FLOW_NEXT &&
                        first + 1 < graph->instructions.count;
    return is_whole_way ? analysis_costs(evidence->analysis, first + 1)->samples
                        : evidence->waited[first];
}

// A load, or a block where many ways meet, can collect samples in a loop that never guesses wrong.
static bool is_plain_start(const struct evidence *evidence, uint32_t first)
{
    const struct adjacency *before = &evidence->values->digraph.predecessors;
    uint32_t block = evidence->analysis->graph.steps[first].block;
    return !evidence->values->instructions[first].loaded &&
           before->first[block + 1] - before->first[block] <= 2;
}

static struct piles find_piles(const struct evidence *evidence, uint32_t branch, id_list *counted)
{
    const struct flow_graph *graph = &evidence->analysis->graph;
    const struct flow_step *step = &graph->steps[branch];
    SCOPED_VECTOR id_list ways = {0};
    if (step->table != NO_ID) {
        const struct jump_table *table = &graph->tables.items[step->table];
        for (uint32_t i = 0; i < table->case_count; i++) {
            if (!vector_contains(&ways, graph->cases.items[table->first_case + i]))
                vector_push(&ways, graph->cases.items[table->first_case + i]);
        }
    } else if (step->target != NO_ID && branch + 1 < graph->instructions.count) {
        vector_push(&ways, step->target);
        vector_push(&ways, branch + 1);
    }
    struct piles piles = {branch};
    bool has_plain_pile = false;
    vector_each(way, &ways) {
        uint64_t samples = pile_at(evidence, *way);
        bool is_pile = samples >= FEWEST_IN_PILE && evidence_share(evidence, samples) >= least_pile;
        piles.count += is_pile;
        piles.samples += is_pile ? samples : 0;
        has_plain_pile |= is_pile && is_plain_start(evidence, *way);
    }
    if (!has_plain_pile && isnan(measured_cycles(evidence)))
        piles.count = 0;
    vector_each(way, &ways) {
        if (piles.count >= 2 && !vector_contains(counted, *way))
            vector_push(counted, *way);
    }
    return piles;
}

static bool depends_on_data(const struct evidence *evidence, uint32_t instruction)
{
    enum flow flow = evidence_instruction(evidence, instruction)->flow;
    if (flow == FLOW_JUMP)
        return evidence->analysis->graph.steps[instruction].table != NO_ID;
    return flow == FLOW_CONDITIONAL &&
           evolution_of(&evidence->evolution,
                        evidence->values->instructions[instruction].condition) > EVOLUTION_AFFINE;
}

void find_unpredictable_branch(struct evidence *evidence)
{
    SCOPED_VECTOR id_list ways = {0};
    struct piles worst = {0};
    uint32_t branches = 0;
    vector_each(instruction, &evidence->instructions) {
        struct piles piles = depends_on_data(evidence, *instruction)
                                 ? find_piles(evidence, *instruction, &ways)
                                 : (struct piles){0};
        branches += piles.count >= 2;
        if (piles.count >= 2 && piles.samples > worst.samples)
            worst = piles;
    }
    uint64_t samples = 0;
    vector_each(way, &ways)
        samples += pile_at(evidence, *way);
    double excess = (measured_cycles(evidence) - issue_cycles(evidence)) /
                    MAXIMUM(evidence->spot->unrolling, 1);
    if (!is_weighty(evidence, samples, isnan(excess) ? 0.4 : 0.3) || excess < LEAST_EXCESS)
        return;
    bool is_switch = evidence->analysis->graph.steps[worst.branch].table != NO_ID;
    // The first loads after a restart wait too, and land outside the piles.
    struct finding *finding = add_finding(evidence, &cause, worst.branch, samples + samples / 2);
    finding->message = say(evidence,
                           "the %s depends on data, and %d%% of the cost lies just after the start "
                           "of %s, where a wrong guess is paid for.",
                           is_switch ? "switch" : "condition", percent_of_spot(evidence, samples),
                           branches > 1 ? "its ways and those of other branches"
                           : is_switch  ? "its cases"
                                        : "both its ways");
    finding->remedy =
        is_switch ? "sort or group the data by case, or replace the switch by a table of values."
                  : "compute both outcomes and select one without a branch, or sort or partition "
                    "the data so that the condition changes seldom.";
}
