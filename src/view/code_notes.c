#include "view/code_notes.h"

#include "code/debug_info.h"
#include "code/files/debuginfod.h"

void code_notes_add(struct code_notes *code_notes, struct image_problem problem, uint64_t samples)
{
    if (!problem.code)
        return;
    notes_merge(code_notes->notes, code_notes->first_own, problem.code, samples, problem.message);
    debuginfod_add_note(code_notes->notes);
}

void code_notes_add_lines(struct code_notes *code_notes, struct image *image, uint64_t samples)
{
    if (!image_problem(image).code)
        code_notes_add(code_notes, debug_info_problem(image), samples);
}
