#include "analysis/why/findings/language_advice.h"

#include "analysis/why/findings/compiler_flags.h"
#include "base/text.h"
#include "query/code_kind.h"

#define OPTIMISING "build with -O2, and keep -g."
#define WIDENING                                                                                   \
    "build with -march=native, or with -march=x86-64-v3 for any processor that has AVX2. The "     \
    "program will then not run on older ones."

static const struct language_advice c = {
    .optimising = OPTIMISING,
    .vectorising = "mark pointers that do not overlap as restrict. The compiler says what still "
                   "stops it with -fopt-info-vec-missed (gcc) or -Rpass-analysis=loop-vectorize "
                   "(clang).",
    .widening = WIDENING,
    .reordering = "-ffast-math, or a reduction in `#pragma omp simd`",
    .has_vectoriser = true};

static const struct language_advice fortran = {
    .optimising = OPTIMISING,
    .vectorising = "declare array arguments contiguous. gfortran says what still stops it with "
                   "-fopt-info-vec-missed.",
    .widening = WIDENING,
    .reordering = "-ffast-math, or a reduction in `!$omp simd`",
    .has_vectoriser = true};

static const struct language_advice rust = {
    .optimising = "build with `cargo build --release` or `rustc -O`. For source lines, set debug = "
                  "true in the release profile.",
    .vectorising = "build with opt-level 3 if you do not, and walk the slices with zipped "
                   "iterators so that no index has to be checked.",
    .widening = "build with RUSTFLAGS=-Ctarget-cpu=native, or with x86-64-v3 for any processor "
                "that has AVX2. The program will then not run on older ones.",
    .has_vectoriser = true};

static const struct language_advice other = {
    .optimising = "build without -N and -l in -gcflags.", // only Go's can be found to be off
    .vectorising = "hand this loop to a routine that uses vectors, from a library or in assembly, "
                   "since this language's compiler seldom makes them."};

static const struct language_advice *fit_to_flags(const struct language_advice *general,
                                                  struct compiler_flags flags, struct arena *arena)
{
    struct language_advice *advice = arena_allocate(arena, 1, sizeof *advice);
    *advice = *general;
    bool is_full = flags.optimisation == OPTIMISATION_FULL;
    if (!is_full)
        advice->vectorising =
            arena_format(arena, "build with -O3%s, and %s",
                         flags.optimisation ? "" : " if you do not", general->vectorising);
    if (flags.may_reorder_floats)
        advice->reordering = NULL;
    else if (!is_full)
        advice->reordering = arena_format(arena, "-O3 with %s", general->reordering);
    if (flags.ignores_errno || general == &fortran)
        advice->vector_roots = is_full ? NULL : "-O3";
    else
        advice->vector_roots = is_full ? "-fno-math-errno" : "-O3 -fno-math-errno";
    return advice;
}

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
    return fit_to_flags(TEXT_FITS_ANY(file, text_matches, fortran_names) ? &fortran : &c,
                        spot_flags(evidence), evidence->arena);
}
