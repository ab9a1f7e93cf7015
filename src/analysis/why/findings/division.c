#include "analysis/why/findings/finding.h"
#include "analysis/why/findings/language_advice.h"
#include "analysis/why/observations.h"

static const struct cause cause = {"division", "Division"};

// The divisor's value, or NO_VALUE if it is not in a general register or a stack slot.
static uint32_t divisor_of(const struct evidence *evidence, uint32_t instruction)
{
    const struct operand *source = &evidence->values->operands[instruction].sources[1];
    const struct instruction_values *values = &evidence->values->instructions[instruction];
    if (source->kind == OPERAND_MEMORY)
        return values->loaded;
    if (is_general_register(source->number))
        return values->before[source->number];
    // The inputs are in the order of their registers.
    uint64_t earlier =
        evidence->values->operands[instruction].reads & (register_bit(source->number) - 1);
    unsigned input = __builtin_popcountll(earlier);
    return input < MOST_INPUTS ? value_at(evidence->values, values->result)->inputs[input]
                               : NO_VALUE;
}

// The divisor itself comes from a register, and so is not told.
static void word_by_divisor(struct evidence *evidence, uint32_t instruction,
                            struct finding *finding)
{
    bool is_float = evidence_instruction(evidence, instruction)->traits & TRAIT_FLOAT;
    uint32_t divisor = divisor_of(evidence, instruction);
    const struct operand *source = &evidence->values->operands[instruction].sources[1];
    const char *name = source->kind == OPERAND_MEMORY
                           ? access_name_of(evidence->names, instruction).text
                       : source->number == evidence->values->operands[instruction].result
                           ? NULL
                           : register_name_at(evidence->names, instruction, source->number);
    int64_t number = 0;
    bool is_seen = !is_float && usual_value(evidence, divisor, &number);
    if (!is_seen && evolution_of(&evidence->evolution, divisor) != EVOLUTION_INVARIANT)
        return;
    bool is_power = is_seen && number > 0 && !(number & (number - 1));
    finding->message = say(evidence, "%s The divisor%s%s%s %s.", finding->message, name ? ", " : "",
                           name ? name : "", name ? "," : "",
                           is_power  ? "is always the same power of two"
                           : is_seen ? "is always the same"
                                     : "does not change in the loop");
    if (is_float)
        finding->remedy = say(
            evidence, "compute 1 / %s once and multiply by that, which can change the last bit.",
            name ? name : "divisor");
    else if (is_power)
        finding->remedy = "use a shift for / and a mask for %, or make the divisor a constant that "
                          "the compiler can see.";
    else
        finding->remedy = "make the divisor a constant that the compiler can see, or prepare a "
                          "multiplier for it once, as libdivide does.";
}

static const char *root_remedy(const struct evidence *evidence)
{
    const char *flags = language_advice_for(evidence)->vector_roots;
    if (!flags || evidence->spot->lanes > 1)
        return "compare squares where only the order matters, or take fewer roots.";
    return say(evidence,
               "compare squares where only the order matters, or let the compiler take several "
               "roots at once (%s).",
               flags);
}

void find_division(struct evidence *evidence)
{
    SCOPED_VECTOR id_list divisions = {0};
    uint32_t costliest = NO_ID;
    uint64_t samples = 0;
    vector_each(instruction, &evidence->instructions) {
        if (!(evidence_instruction(evidence, *instruction)->traits & TRAIT_DIVIDE))
            continue;
        vector_push(&divisions, *instruction);
        samples += evidence->waited[*instruction];
        if (costliest == NO_ID || evidence->waited[*instruction] > evidence->waited[costliest])
            costliest = *instruction;
    }
    uint64_t direct = samples;
    // Divisions overlap, so most of the waiting is done by what needs their results.
    if (evidence->values && is_weighty(evidence, direct, evidence->loop ? 0.08 : 0.2))
        samples += samples_on_users(evidence, &divisions);
    if (!is_weighty(evidence, direct, 0.3) && !is_weighty(evidence, samples, 0.5))
        return;
    bool is_root = evidence->values &&
                   evidence->values->operands[costliest].operation == OPERATION_SQUARE_ROOT;
    struct finding *finding = add_finding(evidence, &cause, costliest, samples);
    finding->message =
        say(evidence, "%d%% of the cost is waiting for %s, which takes ten cycles or more.",
            percent_of_spot(evidence, samples),
            is_root            ? "a square root"
            : evidence->values ? "a division"
                               : "a division or a square root");
    finding->remedy = is_root ? root_remedy(evidence)
                              : "divide less often: combine divisions, test for the cases that "
                                "need none, or use a narrower type.";
    if (evidence->values && !is_root)
        word_by_divisor(evidence, costliest, finding);
}
