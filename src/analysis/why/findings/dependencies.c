// Iterations that wait for each other, through registers or through memory.
#include "analysis/why/findings/finding.h"
#include "analysis/why/findings/language_advice.h"
#include "analysis/why/observations.h"

#include <math.h>

static const struct cause in_registers = {"dependency-chain", "Dependency chain"},
                          in_memory = {"memory-dependency", "Dependency through memory"};

enum {
    FEWEST_TRIPS = 16,     // the processor overlaps passes that are shorter
    FORWARDING_CYCLES = 5, // from a store to a load of the same bytes
    FEW_ADDRESSES = 16
};

// Our latencies are the least of any processor, and others take up to twice as long.
static const double slowest_latencies = 2.3;

static uint64_t samples_on(const struct evidence *evidence, const struct chain *chain)
{
    SCOPED_VECTOR id_list instructions = {0};
    uint64_t samples = 0;
    vector_each(step, &chain->steps) {
        uint32_t instruction = value_at(evidence->values, *step)->instruction;
        if (!vector_contains(&instructions, instruction))
            samples += evidence->waited[*vector_push(&instructions, instruction)];
    }
    return samples;
}

// The samples that a chain of so many cycles explains. With no time to compare, those on it do.
static uint64_t samples_bound(const struct evidence *evidence, double cycles, uint64_t on_chain)
{
    double measured = measured_cycles(evidence);
    if (cycles < 1.4 * issue_cycles(evidence) ||
        evidence->progress.typical_trips * MAXIMUM(evidence->spot->unrolling, 1) < FEWEST_TRIPS)
        return 0;
    if (isnan(measured))
        return is_weighty(evidence, on_chain, 0.4) ? MAXIMUM(on_chain, part_of_spot(evidence, 0.5))
                                                   : 0;
    if (measured > slowest_latencies * cycles || measured < cycles / 2)
        return 0;
    return part_of_spot(evidence, 1.25 * cycles / measured);
}

static const struct value *slowest_step(const struct evidence *evidence, const struct chain *chain)
{
    const struct value *slowest = NULL;
    vector_each(step, &chain->steps) {
        const struct value *value = value_at(evidence->values, *step);
        if (!slowest || (value->kind == VALUE_RESULT &&
                         (slowest->kind != VALUE_RESULT ||
                          evidence->values->operands[value->instruction].latency >
                              evidence->values->operands[slowest->instruction].latency)))
            slowest = value;
    }
    return slowest;
}

static const char *carried_name(const struct evidence *evidence, const struct chain *chain)
{
    vector_each(step, &chain->steps) {
        uint32_t instruction = value_at(evidence->values, *step)->instruction;
        uint8_t result = evidence->values->operands[instruction].result;
        const char *name = result ? register_name_at(evidence->names, instruction, result) : NULL;
        if (name)
            return name;
    }
    return NULL;
}

// A sum, a product or an extreme, whose steps may come in any order.
static bool is_reduction(const struct evidence *evidence, const struct chain *chain)
{
    uint32_t operations = chain->operations & ~(1U << OPERATION_COPY);
    const uint32_t sums =
        1U << OPERATION_ADD | 1U << OPERATION_SUBTRACT | 1U << OPERATION_MULTIPLY_ADD;
    return !chain->has_load && !stores_each_result(evidence, chain) &&
           (!(operations & ~sums) || operations == 1U << OPERATION_MULTIPLY ||
            operations == 1U << OPERATION_SELECT);
}

static const char *pace_text(const struct evidence *evidence, double cycles)
{
    double unrolling = MAXIMUM(evidence->spot->unrolling, 1) / (double)evidence->spot->lanes;
    const char *each = evidence->spot->lanes > 1 ? "for each vector" : "an iteration";
    const char *bound = say(evidence, "That takes at least %s cycles %s",
                            amount_text(evidence->arena, cycles / unrolling), each);
    if (isnan(measured_cycles(evidence)) || !(evidence->machine->cycles_per_ns > 0))
        return bound;
    return say(evidence, "%s, and the loop takes %s", bound,
               amount_text(evidence->arena, measured_cycles(evidence) / unrolling));
}

static bool has_finding(const struct evidence *evidence, const char *code)
{
    vector_each(finding, &evidence->spot->findings) {
        if (!strcmp(finding->code, code))
            return true;
    }
    return false;
}

void find_dependency_chain(struct evidence *evidence)
{
    const struct chain *chain = evidence->chains.count ? evidence->chains.items : NULL;
    if (!chain || !chain->steps.count ||
        (chain->has_load && has_finding(evidence, "pointer-chase")))
        return;
    uint64_t samples = samples_bound(evidence, chain->cycles, samples_on(evidence, chain));
    if (!is_weighty(evidence, samples, 0.4))
        return;
    const struct value *slowest = slowest_step(evidence, chain);
    const char *name = carried_name(evidence, chain);
    bool is_float = evidence_instruction(evidence, slowest->instruction)->traits & TRAIT_FLOAT;
    struct finding *finding = add_finding(evidence, &in_registers, slowest->instruction, samples);
    finding->message = say(evidence, "each iteration needs %s from the one before. %s.",
                           name       ? name
                           : is_float ? "a floating-point result"
                                      : "a result",
                           pace_text(evidence, chain->cycles));
    if (!is_reduction(evidence, chain)) {
        finding->remedy =
            "work on several independent inputs in one loop, so that their chains overlap, or "
            "shorten the chain by first computing all that does not depend on it.";
        return;
    }
    finding->remedy =
        say(evidence, "keep several partial results%s%s, and combine them after the loop.",
            name ? " in place of " : "", name ? name : "");
    const char *reordering = language_advice_for(evidence)->reordering;
    if (is_float && reordering)
        finding->remedy = say(evidence,
                              "%s The compiler does that itself if it may reorder floating-point "
                              "arithmetic (%s), which changes the rounding.",
                              finding->remedy, reordering);
}

// Whether the same few addresses keep coming up, so that successive iterations will often share
// one.
static bool repeats_addresses(const struct measured_access *access)
{
    SCOPED_VECTOR observation_list sorted = {0};
    vector_each(address, &access->addresses)
        vector_push(&sorted, *address);
    sort_observations(&sorted);
    size_t distinct = 0;
    for (size_t i = 0; i < sorted.count; i++)
        distinct += !i || sorted.items[i].number != sorted.items[i - 1].number;
    return sorted.count >= 4 * (size_t)FEW_ADDRESSES &&
           (distinct <= FEW_ADDRESSES || quantile(&sorted, 0.25) == quantile(&sorted, 0.75));
}

// Whether a load reads what a store wrote in the iteration before.
static bool reads_previous(struct evidence *evidence, const struct measured_access *load,
                           uint32_t from, uint32_t store)
{
    const struct instruction_values *values = evidence->values->instructions;
    int64_t distance = 0;
    if (evolution_of(&evidence->evolution, values[store].address) != load->evolution ||
        (load->evolution == EVOLUTION_AFFINE && !load->has_step) ||
        !usual_distance(evidence, values[store].address, values[from].address, &distance))
        return false;
    return distance == load->step &&
           (load->evolution <= EVOLUTION_AFFINE || repeats_addresses(load));
}

// The cycles from a load to the store that the next iteration's load reads, or zero.
static uint32_t cycles_round_memory(struct evidence *evidence, const struct measured_access *access,
                                    struct delays *delays, uint64_t *samples)
{
    const struct instruction_values *values = evidence->values->instructions;
    uint32_t cycles = 0;
    vector_each(load, &access->copies) {
        if (!values[*load].loaded || !is_always_run(evidence, *load) ||
            (evidence_instruction(evidence, *load)->traits & TRAIT_ATOMIC))
            continue;
        delays_measure_from(delays, values[*load].loaded);
        vector_each(store, &evidence->instructions) {
            if (!depends_on_source(delays, values[*store].stored) ||
                !reads_previous(evidence, access, *load, *store))
                continue;
            SCOPED(chain_deinit) struct chain chain;
            chain_init(&chain, delays, values[*store].stored);
            cycles += chain.cycles + FORWARDING_CYCLES;
            *samples += samples_on(evidence, &chain);
            break;
        }
    }
    return cycles;
}

static const char *memory_remedy(const struct evidence *evidence,
                                 const struct measured_access *access)
{
    const char *name = access->facts.name ? access->facts.name : "the value";
    if (evidence->values->instructions[access->copies.items[0]].uses_slot)
        return say(
            evidence,
            "move the loop into a small function of its own, in which %s is neither volatile "
            "nor has its address taken. Here the compiler keeps it on the stack.",
            name);
    if (access->evolution == EVOLUTION_INVARIANT)
        return say(evidence,
                   "keep %s in a local variable during the loop, and store it once afterwards. The "
                   "compiler cannot, if another pointer may alias it.",
                   name);
    if (access->evolution == EVOLUTION_AFFINE)
        return "carry the last result to the next iteration in a local variable, and do not read "
               "it back.";
    return say(evidence,
               "add up a run of equal keys in a local variable, or spread the updates over several "
               "copies of %s and combine those afterwards.",
               access->facts.name ? name : "the table");
}

void find_memory_dependency(struct evidence *evidence)
{
    SCOPED_DELAYS struct delays delays;
    delays_init(&delays, &evidence->evolution);
    for (size_t i = 0; evidence->loop && i < evidence->spot->accesses.count; i++) {
        const struct measured_access *access = &evidence->accesses.items[i];
        uint64_t on_chain = access->waited;
        uint32_t cycles = cycles_round_memory(evidence, access, &delays, &on_chain);
        uint64_t samples = cycles ? samples_bound(evidence, cycles, on_chain) : 0;
        if (!is_weighty(evidence, samples, 0.4) ||
            measured_cycles(evidence) < 1.5 * issue_cycles(evidence))
            continue;
        struct finding *finding =
            add_finding(evidence, &in_memory, access->copies.items[0], samples);
        finding->message = say(evidence,
                               access->evolution <= EVOLUTION_AFFINE
                                   ? "each iteration loads %s, which the one before has just "
                                     "stored, and so waits for it. %s."
                                   : "%s keeps updating the same few addresses, so each update "
                                     "waits for the one before. %s.",
                               access_subject(evidence, access), pace_text(evidence, cycles));
        finding->remedy = memory_remedy(evidence, access);
        return;
    }
}
