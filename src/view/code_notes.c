#include "view/code_notes.h"

#include "base/text.h"
#include "code/files/finder.h"
#include "code/files/source_paths.h"
#include "code/image/debug_info.h"

static void add_problem(struct code_notes *code_notes, const struct image *image,
                        struct image_problem problem, uint64_t samples, bool is_beyond_remedy)
{
    if (!problem.code)
        return;
    notes_merge(code_notes->notes, code_notes->first_own, problem.code, samples, problem.message)
        ->is_beyond_remedy = is_beyond_remedy;
    debuginfod_add_note(&image_finder(image)->debuginfod, code_notes->notes);
}

void code_notes_add(struct code_notes *code_notes, const struct image *image,
                    struct image_problem problem, uint64_t samples)
{
    add_problem(code_notes, image, problem, samples, false);
}

// What a distribution or a compiler's makers built comes without its source.
static bool is_built_elsewhere(const struct image *image, const char *message)
{
    const char *name_end = strstr(message, ": ");
    SCOPED_FREE char *source = string_copy(message, name_end ? name_end - message : 0);
    const struct image_origin *origin = image_origin(image);
    if (origin->generated)
        return source_has_no_file(source) || source_is_system(source);
    bool is_packaged =
        text_starts_with(origin->path, "/lib") || (text_starts_with(origin->path, "/usr/") &&
                                                   !text_starts_with(origin->path, "/usr/local/") &&
                                                   !text_starts_with(origin->path, "/usr/src/"));
    return is_packaged || origin->kind == IMAGE_VDSO || text_starts_with(source, "/rustc/") ||
           text_starts_with(source, "/rust/deps/");
}

void code_notes_add_source(struct code_notes *code_notes, const struct image *image,
                           const struct source_file *source, uint64_t samples)
{
    if (source && source->problem.code)
        add_problem(code_notes, image, source->problem, samples,
                    !source->path && !source->is_left_out &&
                        is_built_elsewhere(image, source->problem.message));
}

void code_notes_add_lines(struct code_notes *code_notes, struct image *image, uint64_t samples)
{
    if (!image_problem(image).code && image_origin(image)->kind != IMAGE_UNMAPPED)
        add_problem(code_notes, image, debug_info_problem(image), samples,
                    image_origin(image)->kind == IMAGE_VDSO);
}

void code_notes_add_shown(struct code_notes *code_notes, uint64_t samples)
{
    code_notes->shown_samples += samples;
    for (size_t i = code_notes->first_own; i < code_notes->notes->count; i++)
        code_notes->notes->items[i].among = code_notes->shown_samples;
}
