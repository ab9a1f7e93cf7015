// All that is known of one instruction. A listing's remarks and its JSON both draw this report.
//
// A function can have a great many instructions, so a report is made when it is wanted, and owns
// nothing. To add a fact, give it a member and fill that in instruction_report_of.
#pragma once

#include "analysis/function.h"

struct instruction_report {
    const struct instruction *instruction;
    uint32_t loop; // the innermost, or NO_ID

    const struct cost *costs; // in each column of the analysis
    const char *skid_cause;   // see analysis_skid_cause
    struct access_summary accesses;

    // From recorded branches. Without them the counts are zero and the others NAN.
    uint64_t executed;
    bool runs_with_previous; // the one before is in the same basic block, and has the same count
    struct branch_tally taken;
    double taken_percent;        // of the executions of a conditional branch
    double mispredicted_percent; // of the taken branches whose prediction is known
    double cycles;               // since the branch before, on average

    // Of an indirect call or jump, the commonest first.
    const struct branch_edge *targets;
    uint32_t target_count;
};

struct instruction_report instruction_report_of(const struct function_analysis *analysis,
                                                uint32_t instruction);

// What the source calls the data that an instruction touches, or NULL. The first name in a function
// takes long, so it is not in the report, and only the sampled blocks get any.
const char *instruction_data_name(const struct function_analysis *analysis, uint32_t instruction);

static inline double instruction_target_percent(const struct instruction_report *report,
                                                uint32_t target)
{
    return 100 * (double)report->targets[target].tally.count / (double)report->taken.count;
}
