// What the listing and the table of loops say of recorded branches.
#pragma once

#include "analysis/function.h"
#include "base/buffer.h"
#include "view/page.h"

// Such as "taken 93.8%, 6.2% mispredicted" or "to add 75%, to mul 25%", after any earlier remark.
void remark_on_execution(const struct function_analysis *analysis, uint32_t instruction,
                         struct buffer *remark);

// Such as "64 iterations", or "~61.5 iterations" for an estimate. Adds nothing if it is not known.
void add_trips(struct buffer *text, const struct branch_choice *choice, struct trips trips);

// Of an instruction: `executed`, `taken`, `mispredicted`, and `cycles`. Like those of a loop,
// these add nothing where the selection has no branches.
void add_execution_columns(struct table *table, const struct branch_choice *choice);
void add_execution_cells(struct table *table, const struct function_analysis *analysis,
                         uint32_t instruction);

// Where the indirect calls and jumps of a part went. The selection must have branches.
struct table *create_target_table(const struct function_analysis *analysis,
                                  const struct flow_part *part);

// Of a loop: `entries`, `iterations`, `iterations_per_entry` and `iterations_exact`.
void add_trip_columns(struct table *table, const struct branch_choice *choice);
void add_trip_cells(struct table *table, const struct branch_choice *choice, struct trips trips);
