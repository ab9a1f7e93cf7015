// Loop statements in source text. `for (;;)` makes no code, so no line table can name it. This
// goes by keywords and indentation, which serves every language that is laid out in the usual way.
#pragma once

#include "code/source_file.h"

// The line that has the innermost loop keyword at or around `line`, no earlier than `first_line`;
// zero if there is none.
uint32_t find_loop_keyword(const struct source_file *file, uint32_t line, uint32_t first_line);

// Whether the line begins with `if`, `else` or `switch`.
bool is_choice_line(const struct source_file *file, uint32_t line);
