// Loop statements in source text. `for (;;)` makes no code, so no line table can name it. This
// goes by keywords and indentation, which serves every language that is laid out in the usual way.
//
//     1   for (;;) {           the loop around line 3, as the nearest keyword that is indented less
//     2       if (ready)
//     3           break;
#pragma once

#include "code/source/source_file.h"

enum text_syntax {
    SYNTAX_BRACES, // C and all that resemble it
    SYNTAX_FORTRAN,
    SYNTAX_FIXED_FORM_FORTRAN,
};

// The longest run of lines that is known to be indented to a level, so that the loops of a long
// function need not all search it. A zeroed one is empty.
struct indented_run {
    const struct source_file *file;
    uint32_t first, end, level;
};

// The text of one function.
struct loop_text {
    const struct source_file *file;
    enum text_syntax syntax;
    uint32_t first_line; // zero if unknown
    struct indented_run *run;
};

// Assembly has no loop statements to look for.
bool is_assembly_file(const char *name);
enum text_syntax syntax_of_file(const char *name);

// All zero where there is none.
struct loop_statement {
    uint32_t line; // of its keyword; for `do … while`, of the `while`
    uint32_t first, last;
};

static inline bool statement_holds(struct loop_statement statement, uint32_t line)
{
    return statement.first <= line && line <= statement.last;
}

// The innermost one that is on `line` or around it.
struct loop_statement find_loop_at(const struct loop_text *text, uint32_t line);

// The innermost one around `inner`.
struct loop_statement find_outer_loop(const struct loop_text *text, struct loop_statement inner);

// Whether the line begins with `if`, `else` or `switch`.
bool is_choice_line(const struct source_file *file, uint32_t line);

// Whether one of these lines has a label, to which a `goto` may lead.
bool has_label(const struct loop_text *text, uint32_t first, uint32_t last);

// Whether the line begins like the use of a macro: `SUM(values, count)`.
bool is_macro_line(const struct loop_text *text, uint32_t line);
