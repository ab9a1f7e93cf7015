#include "analysis/why/findings/language_advice.h"

#include "base/text.h"
#include "query/code_kind.h"

static const struct language_advice c = {
    .vectorising = "build with -O3 if you do not, and mark pointers that do not overlap as "
                   "restrict. The compiler says what still stops it with -fopt-info-vec-missed "
                   "(gcc) or -Rpass-analysis=loop-vectorize (clang).",
    .reordering = "-ffast-math, or a reduction in `#pragma omp simd`",
    .has_vectoriser = true};

static const struct language_advice fortran = {
    .vectorising = "build with -O3 if you do not, and declare array arguments contiguous. gfortran "
                   "says what still stops it with -fopt-info-vec-missed.",
    .reordering = "-ffast-math, or a reduction in `!$omp simd`",
    .has_vectoriser = true};

static const struct language_advice rust = {
    .vectorising = "build with opt-level 3, and walk the slices with zipped iterators so that no "
                   "index has to be checked.",
    .has_vectoriser = true};

static const struct language_advice other = {
    .vectorising = "hand this loop to a routine that uses vectors, from a library or in assembly, "
                   "since this language's compiler seldom makes them."};

const struct language_advice *language_advice_for(const struct evidence *evidence)
{
    const struct profile *profile = evidence->analysis->analyser->selection->profile;
    const char *file = evidence->spot->position.file ? evidence->spot->position.file : "";
    static const char *const fortran_names[] = {"*.[fF]", "*.[fF][0-9][0-9]", "*.for"};
    if (image_code_kind(profile, evidence->analysis->image_id) == CODE_GENERATED ||
        text_ends_with(file, ".go"))
        return &other;
    if (text_ends_with(file, ".rs"))
        return &rust;
    return TEXT_FITS_ANY(file, text_matches, fortran_names) ? &fortran : &c;
}
