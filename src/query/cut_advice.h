// Says where stacks were cut, and what can be done about that with the code in question.
#pragma once

#include "base/buffer.h"
#include "query/selection.h"

// Adds the end of a sentence that begins "They end ". `stack_cuts` has the reason plus one for each
// stack that is cut, and otherwise zero.
void explain_cut(const struct selection *selection, const uint8_t *stack_cuts,
                 enum cut_reason reason, struct buffer *text);

// Whether stack copies could be recorded on the machine that these samples are from, and unwound.
bool can_unwind_copies(const struct selection *selection);
