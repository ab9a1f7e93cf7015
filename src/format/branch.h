// One taken branch, whichever hardware recorded it.
//
// In a list of branches, the code from one branch's target to the next branch's source ran without
// a taken branch. That code is called a run.
#pragma once

#include "format/bit_field.h"
#include "format/sample.h"

enum branch_kind {
    BRANCH_UNKNOWN,
    BRANCH_CONDITIONAL,
    BRANCH_JUMP,
    BRANCH_INDIRECT_JUMP,
    BRANCH_CALL,
    BRANCH_INDIRECT_CALL,
    BRANCH_RETURN,
    BRANCH_SYSTEM_CALL,
    BRANCH_SYSTEM_RETURN, // from a system call or an interrupt
    BRANCH_INTERRUPT,     // the instruction at the source did not run
    BRANCH_GAP,           // no branch: something is missing here, and the source is a trace_gap
};

// In a trace, a source of zero says that tracing begins, and a target of zero that it pauses.
struct branch_record {
    runtime_address from, to;
    uint64_t time;   // nanoseconds; zero where none was recorded
    uint16_t cycles; // since the branch before; zero likewise
    uint8_t kind;
    bool is_mispredicted, has_prediction;
};

enum trace_gap {
    GAP_OVERFLOW,     // the processor dropped packets
    GAP_LOST_DATA,    // the recorder did not empty the buffer in time
    GAP_MISSING_CODE, // the trace leads into code that was not found
    GAP_UNDECODABLE,
    GAP_OTHER_STACK, // control went where no call on the stack leads
    GAP_REASONS,
    GAP_GOES_ON = GAP_REASONS // the last gap has more missing code, at the target
};

enum {
    BRANCH_ENTRY_SIZE = 3 * sizeof(uint64_t) // source, target, flags
};

static inline size_t sample_branch_count(const struct sample_details *details)
{
    return details->branches.size / BRANCH_ENTRY_SIZE;
}

// Entry 0 is the newest.
static ALWAYS_INLINE struct branch_record sample_branch(const struct sample_details *details,
                                                        size_t index)
{
    // By the kernel's PERF_BR_ numbers.
    static const uint8_t kinds[16] = {
        BRANCH_UNKNOWN,       BRANCH_CONDITIONAL,   BRANCH_JUMP,   BRANCH_INDIRECT_JUMP,
        BRANCH_CALL,          BRANCH_INDIRECT_CALL, BRANCH_RETURN, BRANCH_SYSTEM_CALL,
        BRANCH_SYSTEM_RETURN, BRANCH_CALL,          BRANCH_RETURN, BRANCH_SYSTEM_RETURN,
        BRANCH_INTERRUPT,     BRANCH_INTERRUPT};
    const uint8_t *entry = details->branches.data + index * BRANCH_ENTRY_SIZE;
    bool swapped = details->swapped;
    uint64_t flags = load_u64(entry + 2 * sizeof(uint64_t), swapped);
    return (struct branch_record){
        .from = load_u64(entry, swapped),
        .to = load_u64(entry + sizeof(uint64_t), swapped),
        .is_mispredicted = c_bit_field(flags, swapped, 0, 1),
        .has_prediction = c_bit_field(flags, swapped, 0, 2),
        .cycles = c_bit_field(flags, swapped, 4, 16),
        .kind = kinds[c_bit_field(flags, swapped, 20, 4)],
    };
}
