// The parts of an instruction's report in words.
#pragma once

#include "analysis/instruction_report.h"
#include "base/buffer.h"
#include "view/page.h"

// Adds what memory samples and recorded branches say, after any earlier remark. Examples are
// "212 cycles: RAM 80%, L3 20%", "taken 93.8%, 6.2% mispredicted" and "to add 75%, to mul 25%".
void add_instruction_remarks(struct buffer *remark, const struct function_analysis *analysis,
                             const struct instruction_report *report);

// `latency` and `memory_levels`, of an instruction or a loop.
void access_columns(struct page *page, struct table *table, const struct access_summary *accesses);
