#include "view/code_notes.h"

#include "base/text.h"
#include "code/debug_info.h"

void code_notes_add(struct code_notes *code_notes, struct image_problem problem, uint64_t samples)
{
    if (!problem.code)
        return;
    vector_each(note, code_notes->notes) {
        if (!text_equals(note->message, problem.message))
            continue;
        if (vector_index(code_notes->notes, note) >= code_notes->first_own)
            note->samples += samples;
        return;
    }
    notes_add(code_notes->notes, problem.code, samples, "%s", problem.message);
}

void code_notes_add_lines(struct code_notes *code_notes, struct image *image, uint64_t samples)
{
    if (!image_problem(image).code)
        code_notes_add(code_notes, debug_info_problem(image), samples);
}
