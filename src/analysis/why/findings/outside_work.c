#include "analysis/why/findings/outside_work.h"

#include "code/names/short_name.h"
#include "query/positions.h"

enum {
    NAME_WIDTH = 48
};

static int compare_keys(struct outside_key a, struct outside_key b)
{
    return a.instruction != b.instruction ? COMPARE(a.instruction, b.instruction)
           : a.entered != b.entered       ? COMPARE(a.entered, b.entered)
                                          : COMPARE(a.through, b.through);
}

void outside_sum_add(struct outside_sum *sum, const struct outside_cost *cost, uint64_t samples)
{
    sum->samples += samples;
    sum->in_user_mode += cost->in_user_mode;
    for (int kind = 0; kind < OUTSIDE_KINDS; kind++)
        sum->of_kind[kind] += cost->of_kind[kind];
    if (samples > sum->worst_samples ||
        (samples == sum->worst_samples && compare_keys(cost->key, sum->worst) < 0)) {
        sum->worst = cost->key;
        sum->worst_samples = samples;
    }
}

const char *function_text(const struct evidence *evidence, uint32_t function)
{
    const struct profile *profile = evidence->analysis->analyser->selection->profile;
    const char *name = function == NO_ID ? NULL : profile_function_name(profile, function);
    return name ? shorten_name(name, NAME_WIDTH, evidence->arena) : NULL;
}

const char *callee_name(const struct evidence *evidence, struct outside_key call)
{
    const struct profile *profile = evidence->analysis->analyser->selection->profile;
    const struct instruction *instruction = evidence_instruction(evidence, call.instruction);
    struct symbol symbol = {0};
    if (call.through == NO_ID && (instruction->has_target || instruction->has_reference) &&
        image_find_name(evidence->analysis->image,
                        instruction->has_target ? instruction->target : instruction->reference,
                        &symbol) &&
        symbol.raw_name && symbol.raw_name[0] != '*' && strchr(symbol.raw_name, '@')) {
        const char *raw =
            arena_copy(evidence->arena, symbol.raw_name, strcspn(symbol.raw_name, "@"));
        return shorten_name(readable_name(raw, profile->strings), NAME_WIDTH, evidence->arena);
    }
    return function_text(evidence, call.entered);
}
