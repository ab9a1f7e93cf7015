// The analysis of one function: its flow graph, its loops, and what each instruction cost. Views
// read it through loop_report.h and instruction_report.h.
#pragma once

#include "analysis/accesses.h"
#include "analysis/executions.h"
#include "analysis/ratios.h"
#include "code/flow/assembly_text.h"
#include "code/flow/loops.h"
#include "code/variables/access_names.h"
#include "format/jit/quirks.h"
#include "query/totals.h"

// What the analyses of one selection share. Several workers can each analyse a function at once.
struct analyser {
    const struct selection *selection;
    struct cost *location_costs;
    struct access_summary *location_accesses;       // or NULL
    struct cost *location_totals, *function_totals; // or NULL
    struct branch_choice branches;
    ratio_list ratios;
    struct analyser_worker *workers; // for each worker
    bool names_cold_data; // also in functions with few samples, which the user has asked for
};

// With `wants_totals`, and a profile that has stacks, analyses include what calls cost.
void analyser_init(struct analyser *analyser, const struct selection *selection, bool wants_totals);
void analyser_deinit(struct analyser *analyser);

struct source_files *analyser_sources(const struct analyser *analyser, unsigned worker);

struct function_analysis {
    const struct analyser *analyser;
    uint32_t image_id;
    struct image *image;
    struct jit_quirks quirks;
    struct flow_graph graph;
    struct loop_forest loops;
    struct assembly_text text; // of the graph's instructions, where there are no bytes but that

    // If the code cannot be read, the graph has only the sampled addresses, and `problem` says why.
    bool is_sparse;
    struct image_problem problem;

    // Costs come in columns: one for each series, and for a function whose calls cost something a
    // last one with the first series' total. Code is ranked by that column, or else by the first.
    size_t width, series_count, ranking_column;
    struct cost *costs; // for each instruction, `width` of them
    struct cost self;   // of all instructions, in the first series
    bool is_recursive;  // so that sums of totals count some samples more than once

    struct executions executions;
    struct access_names *names; // of the data that instructions touch; costs nothing until asked

    uint32_t *sampled; // for each instruction one of its locations, or NO_ID
    VECTOR(struct located { uint32_t location, instruction; }) locations;
};

// `function` may be any part of a function, such as its cold one; the whole is analysed.
void function_analysis_init(struct function_analysis *analysis, struct analyser *analyser,
                            unsigned worker, uint32_t function);

// Only decodes the function, and leaves its loops and costs empty.
void function_analysis_init_graph(struct function_analysis *analysis, struct analyser *analyser,
                                  unsigned worker, uint32_t function);

void function_analysis_deinit(struct function_analysis *analysis);

static inline struct cost *analysis_costs(const struct function_analysis *analysis,
                                          uint32_t instruction)
{
    return &analysis->costs[instruction * analysis->width];
}

uint64_t analysis_block_samples(const struct function_analysis *analysis, uint32_t block);

// Whether samples fell near an instruction in its basic block.
bool analysis_is_in_sampled_block(const struct function_analysis *analysis, uint32_t instruction);

// Of one row of costs, the one that ranks it.
static inline struct cost analysis_rank(const struct function_analysis *analysis,
                                        const struct cost *costs)
{
    return costs[analysis->ranking_column];
}

static inline void add_costs(struct cost *sums, const struct cost *more, size_t width)
{
    for (size_t i = 0; i < width; i++)
        cost_add(&sums[i], more[i]);
}

// Under recursion a sum of totals is too much, but no part can cost more than the whole.
static inline struct cost cost_at_most(struct cost part, struct cost whole)
{
    return part.samples > whole.samples ? whole : part;
}

// Adds the costs of some consecutive instructions to `sums`.
void analysis_sum(const struct function_analysis *analysis, uint32_t first, uint32_t count,
                  struct cost *sums);

// Some sets of instructions, such as loops, each of which may lie within another.
struct instruction_sets {
    size_t count;
    uint32_t (*innermost)(const void *context, uint32_t instruction); // or NO_ID
    uint32_t (*parent)(const void *context, uint32_t set);            // or NO_ID; may be NULL
    const void *context;
};

struct instruction_sets analysis_loop_sets(const struct function_analysis *analysis);

// Appends which of the function's locations are in which sets, numbering those from `first_set`.
void analysis_list_members(const struct function_analysis *analysis, struct instruction_sets sets,
                           uint32_t first_set, membership_list *members);

// In the sums of some sets, `width` for each, makes the totals count each sample once.
void analysis_recount(const struct function_analysis *analysis, struct instruction_sets sets,
                      struct cost *sums);

// Takes the costs from all instructions that are in none of the sets.
void analysis_keep_only(struct function_analysis *analysis, struct instruction_sets sets);

static inline const struct symbol *analysis_symbol(const struct function_analysis *analysis)
{
    return &analysis->graph.parts.items[analysis->graph.main_part].symbol;
}
