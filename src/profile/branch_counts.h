// Which branches were taken and which straight runs of code lay between them. Both lists are empty
// unless a count was asked for them.
//
// From a trace or from Callgrind the counts are exact. From the branch stacks of samples they are
// as often as each thing was seen, whatever the samples' periods.
#pragma once

#include "base/vector.h"
#include "format/branch.h"

#include <math.h>

struct branch_tally {
    uint64_t count;
    uint64_t after_run; // how many of those ended a run that is counted
    uint64_t mispredicted;
    uint64_t judged;        // how many say whether they were predicted
    uint64_t cycles, timed; // spent on the runs before, and how many of those say
};

static inline void branch_tally_add(struct branch_tally *sum, const struct branch_tally *more)
{
    sum->count += more->count;
    sum->after_run += more->after_run;
    sum->mispredicted += more->mispredicted;
    sum->judged += more->judged;
    sum->cycles += more->cycles;
    sum->timed += more->timed;
}

// NAN where none was recorded.
static inline double branch_mean_cycles(const struct branch_tally *tally)
{
    return tally->timed ? (double)tally->cycles / (double)tally->timed : NAN;
}

struct branch_edge {
    uint32_t from, to; // locations
    uint16_t event;
    uint8_t kind; // as recorded, or else by the instruction at the source
    struct branch_tally tally;
};

// Each instruction from the first to the last, both included, ran `count` times on this account.
// Runs overlap. Both ends are locations of one image; those between need not be.
struct branch_run {
    uint32_t first, last;
    uint16_t event;
    uint64_t count;
};

struct branch_counts {
    VECTOR(struct branch_edge) edges; // by source, target, event and kind, each once
    VECTOR(struct branch_run) runs;   // by first, last and event, each once

    // For each location, whether counts are known not to hold for its function. May be NULL.
    const bool *lacks_counts;
    uint64_t withheld_instructions; // that were counted there
};

static inline bool branch_is_call(enum branch_kind kind)
{
    return kind == BRANCH_CALL || kind == BRANCH_INDIRECT_CALL;
}

static inline bool branch_is_indirect(enum branch_kind kind)
{
    return kind == BRANCH_INDIRECT_JUMP || kind == BRANCH_INDIRECT_CALL;
}

// Whether it is one of the ways in which a function chooses what to do next.
static inline bool branch_is_jump(enum branch_kind kind)
{
    return kind == BRANCH_CONDITIONAL || kind == BRANCH_JUMP || kind == BRANCH_INDIRECT_JUMP;
}
