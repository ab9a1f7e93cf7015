// All that was measured of one spot, from which its findings are drawn.
#pragma once

#include "analysis/why/attribution.h"
#include "analysis/why/report.h"
#include "code/values/chains.h"
#include "code/values/evaluator.h"
#include "code/variables/access_names.h"

// A sample's registers, placed in the spot's function.
struct observed_moment {
    const struct register_sample *sample;
    struct moment moment;
    bool
        follows_previous; // its thread had no other sample in the spot since the one before it here
};

// What a value was at one of those.
struct observation {
    int64_t number;
    uint32_t moment;
};

typedef VECTOR(struct observation) observation_list;

// The copies of one memory access of the source.
struct measured_access {
    struct spot_access facts;
    struct access_name name;
    id_list copies;           // instructions; the costliest first
    enum evolution evolution; // of its address
    int64_t step;             // for an iteration of the machine's loop, if `has_step`
    bool has_step, is_gather;
    uint64_t waited; // its samples without those of page faults
    uint32_t size;   // of one copy
    uint32_t used;   // of the bytes in its step, by all accesses
    double advance;  // bytes a nanosecond into memory that follows on; zero if it does not
    bool stays_near; // it works on one part of its span at a time, as a merge sort does
    observation_list addresses; // at some of the moments
};

// These count iterations of the machine's loop, and are NAN where they are not known.
struct progress {
    double trips;
    double typical_trips; // of the pass that a sample is in, which is known more often
    double nanoseconds;   // for an iteration, with inner loops and callees
    bool has_early_exit;  // one that is not a count
    bool trips_vary, has_constant_count;
};

struct evidence {
    struct spot *spot; // which is being filled in
    struct arena *arena;
    const struct attribution *attribution;
    const struct attributed_spot *attributed;
    const struct analysed_function *function;
    const struct function_analysis *analysis;
    const struct machine *machine;
    uint32_t loop_id;               // or NO_ID
    const struct loop_report *loop; // or NULL

    id_list instructions; // of the spot, where it ran
    // A sample lands just after the instruction that was slow. This undoes that, for each
    // instruction of the function.
    uint64_t *waited;
    uint64_t own_samples;
    double path_length;  // the instructions in an iteration, roughly
    bool is_unoptimised; // as find_unoptimised_code has judged

    // The rest is empty or unknown without `values`.
    const struct value_graph *values;
    struct access_names *names;
    struct loop_values evolution;
    struct evaluator evaluator;
    VECTOR(struct observed_moment) moments; // in the spot or its inner loops; by thread, then time
    chain_list chains;
    struct progress progress;
    VECTOR(struct measured_access) accesses; // the costliest first
};

// Fills in what needs no operands. The caller has set the members above `instructions`.
void evidence_weigh(struct evidence *evidence);

// Fills in the rest, and the spot's measurements.
void evidence_measure(struct evidence *evidence);
void evidence_deinit(struct evidence *evidence);

static inline const struct instruction *evidence_instruction(const struct evidence *evidence,
                                                             uint32_t instruction)
{
    return &evidence->analysis->graph.instructions.items[instruction];
}

// In the user's own source, if it was inlined from a system header.
struct source_position evidence_position(const struct evidence *evidence, uint32_t instruction);

// Whether every iteration runs an instruction. The evidence must have a loop and its values.
bool is_always_run(const struct evidence *evidence, uint32_t instruction);

// Of the samples in the spot's own instructions.
static inline double evidence_share(const struct evidence *evidence, uint64_t samples)
{
    return evidence->own_samples ? (double)samples / (double)evidence->own_samples : 0;
}
