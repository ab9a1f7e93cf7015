#include "analysis/why/findings/compiler_flags.h"

#include "base/text.h"

static bool is_flag(const char *word, const char *flag)
{
    return text_starts_with(word, flag) && strchr(" ", word[strlen(flag)]);
}

// A later flag overrides an earlier one.
static void apply_flag(struct compiler_flags *flags, const char *word)
{
    if (text_starts_with(word, "-O"))
        flags->optimisation = is_flag(word, "-O0") ? OPTIMISATION_NONE
                              : is_flag(word, "-Ofast") || (word[2] >= '3' && word[2] <= '9')
                                  ? OPTIMISATION_FULL
                                  : OPTIMISATION_SOME;
    if (is_flag(word, "-Ofast") || is_flag(word, "-ffast-math"))
        flags->may_reorder_floats = flags->ignores_errno = true;
    if (is_flag(word, "-fno-fast-math"))
        flags->may_reorder_floats = flags->ignores_errno = false;
    if (is_flag(word, "-funsafe-math-optimizations") || is_flag(word, "-fassociative-math"))
        flags->may_reorder_floats = true;
    if (is_flag(word, "-fno-math-errno"))
        flags->ignores_errno = true;
}

// As in "GNU C17 12.2.0 -march=x86-64 -g -O2" or "Go cmd/compile go1.19.8; -N -l regabi".
struct compiler_flags compiler_flags_of(const char *producer)
{
    if (!producer || text_starts_with(producer, "GNU AS") || text_contains(producer, "asm "))
        return (struct compiler_flags){0};
    struct compiler_flags flags = {.is_compiled = true,
                                   .is_go = text_starts_with(producer, "Go cmd/compile")};
    if (flags.is_go) {
        flags.optimisation = text_contains(producer, " -N") ? OPTIMISATION_NONE : OPTIMISATION_SOME;
        return flags;
    }
    // With -flto the flags are the link's, which need not repeat the level.
    if (text_starts_with(producer, "GNU ") && !text_starts_with(producer, "GNU GIMPLE") &&
        text_contains(producer, " -g"))
        flags.optimisation = OPTIMISATION_NONE;
    for (const char *word = producer; (word = strstr(word, " -"));)
        apply_flag(&flags, ++word);
    return flags;
}
