// Loops that are slow for how they are written, when nothing else holds them back.
#include "analysis/why/findings/compiler_flags.h"
#include "analysis/why/findings/compiler_remark.h"
#include "analysis/why/findings/finding.h"
#include "analysis/why/findings/language_advice.h"
#include "analysis/why/observations.h"
#include "base/text.h"

#include <math.h>

static const struct cause short_loop = {"short-loop", "Short loop"},
                          scalar_loop = {"not-vectorised", "Not vectorised"};

enum {
    MOST_SHORT_TRIPS = 8,
    FEWEST_VECTOR_TRIPS = 24
};

static const double explained_share = 0.5;

// The remedies here ask something of a compiler.
static bool is_assembly(const struct evidence *evidence)
{
    return text_matches(evidence->spot->position.file ?: "", "*.[sS]");
}

static const char *short_loop_remedy(const struct evidence *evidence, uint32_t outer)
{
    if (outer == NO_ID)
        return "make the count a constant that the compiler can see, or give the loop more work "
               "for each call.";
    return say(
        evidence,
        "make the count a constant that the compiler can see, or merge or swap the loop with %s.",
        outer_loop_text(evidence, outer));
}

static bool has_line(const struct evidence *evidence, const struct loop *loop,
                     struct source_position position)
{
    const struct function_analysis *analysis = evidence->analysis;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        const struct flow_block *block =
            &analysis->graph.blocks.items[analysis->loops.members.items[loop->blocks.first + i]];
        for (uint32_t at = block->first_instruction; at <= flow_block_last(block); at++) {
            struct source_position own = evidence_position(evidence, at);
            if (own.file == position.file && own.line == position.line)
                return position.line;
        }
    }
    return false;
}

// A compiler may write out a vector loop's remainder, which then counts as the code around it.
static void find_unreached_loop(struct evidence *evidence, const struct loop_report *inner)
{
    uint64_t samples = 0;
    vector_each(instruction, &evidence->instructions) {
        if (evidence->waited[*instruction] &&
            has_line(evidence, inner->loop, evidence_position(evidence, *instruction)))
            samples += evidence->waited[*instruction];
    }
    if (!is_weighty(evidence, samples, 0.6) || inner->costs->samples * 4 > samples)
        return;
    uint32_t header = evidence->analysis->graph.blocks.items[inner->loop->header].first_instruction;
    struct finding *finding = add_finding(evidence, &short_loop, header, samples);
    finding->position = inner->called_from.line ? inner->called_from : inner->position;
    finding->message =
        say(evidence,
            "the passes of the loop at %s are too short for its vectors. %d%% "
            "of the cost is in its set-up and its remainder.",
            line_text(evidence, finding->position), percent_of_spot(evidence, samples));
    finding->remedy = short_loop_remedy(evidence, evidence->loop_id);
}

void find_short_loop(struct evidence *evidence)
{
    if (is_assembly(evidence))
        return;
    vector_each(inner, &evidence->function->loops) {
        if (inner->loop->parent == evidence->loop_id && !inner->loop->inner_count &&
            inner->position.line && loop_body_vector_bits(&inner->loop->own) &&
            !evidence->spot->findings.count)
            find_unreached_loop(evidence, inner);
    }
    const struct loop_report *loop = evidence->loop;
    double trips = evidence->progress.typical_trips * evidence->spot->unrolling;
    if (!loop || loop->loop->inner_count || loop->body.calls || evidence->spot->findings.count ||
        !(trips >= 1 && trips <= MOST_SHORT_TRIPS) || evidence->progress.has_early_exit ||
        measured_cycles(evidence) > 4 * expected_cycles(evidence) ||
        !is_weighty(evidence, evidence->own_samples, 0.5))
        return;
    uint32_t header = evidence->analysis->graph.blocks.items[loop->loop->header].first_instruction;
    struct finding *finding =
        add_finding(evidence, &short_loop, header, part_of_spot(evidence, explained_share));
    finding->position = evidence->spot->position;
    finding->message =
        say(evidence,
            "a pass has %s%.0f iteration%s, too few to pay for entering and leaving the loop or to "
            "fill a vector.",
            evidence->progress.trips_vary || isnan(evidence->progress.trips) ? "about " : "only ",
            trips, trips == 1 ? "" : "s");
    finding->remedy =
        evidence->progress.has_constant_count
            ? "write the iterations out, or have the compiler unroll the loop in full."
            : short_loop_remedy(evidence, loop->loop->parent);
}

// What vectors can carry from one iteration to the next: a sum or the like, of whole numbers.
static bool has_only_reductions(const struct evidence *evidence)
{
    const uint32_t simple = 1U << OPERATION_COPY | 1U << OPERATION_EXTEND_SIGN;
    vector_each(chain, &evidence->chains) {
        uint32_t operations = chain->operations & ~simple & ~(1U << OPERATION_SUBTRACT);
        if (chain->has_load || (operations & (operations - 1)) ||
            operations == 1U << OPERATION_MULTIPLY ||
            (operations && stores_each_result(evidence, chain)))
            return false;
    }
    return true;
}

// As in `t[j] = max(t[j - 1], u[j])`. No vector of `width` bytes can hold both ends of that.
static bool reads_recent_store(struct evidence *evidence, uint32_t width)
{
    const struct instruction_values *values = evidence->values->instructions;
    vector_each(access, &evidence->accesses) {
        vector_each(load, &access->copies) {
            vector_each(store, &evidence->instructions) {
                int64_t ahead = 0;
                if (access->has_step && values[*load].loaded && values[*store].stored &&
                    usual_distance(evidence, values[*store].address, values[*load].address,
                                   &ahead) &&
                    (ahead < 0) == (access->step < 0) && magnitude(ahead) < width &&
                    magnitude(ahead) >= magnitude(access->step))
                    return true;
            }
        }
    }
    return false;
}

// The costliest of those that take one element after another, if all others do or stay in place.
static const struct measured_access *consecutive_access(const struct evidence *evidence)
{
    const struct measured_access *costliest = NULL;
    vector_each(access, &evidence->accesses) {
        if (access->evolution == EVOLUTION_INVARIANT)
            continue;
        if (!access->has_step || access->used < llabs(access->step))
            return NULL;
        costliest = costliest ? costliest : access;
    }
    return costliest;
}

static const char *vector_remedy(const struct evidence *evidence)
{
    const struct measured_access *reloaded = NULL;
    bool stores = false, is_conditional = false, has_float_chain = false;
    vector_each(access, &evidence->accesses) {
        stores |= access->facts.is_store;
        if (!reloaded && access->evolution == EVOLUTION_INVARIANT && access->facts.is_load &&
            !evidence->values->operands[access->copies.items[0]].memory.is_relative &&
            !evidence->values->instructions[access->copies.items[0]].uses_slot)
            reloaded = access;
        is_conditional |=
            access->facts.is_store && !is_always_run(evidence, access->copies.items[0]);
    }
    vector_each(chain, &evidence->chains) {
        vector_each(step, &chain->steps)
            has_float_chain |=
                evidence_instruction(evidence, value_at(evidence->values, *step)->instruction)
                    ->traits &
                TRAIT_FLOAT;
    }
    const struct language_advice *advice = language_advice_for(evidence);
    if (!advice->has_vectoriser)
        return advice->vectorising;
    if (evidence->progress.has_early_exit)
        return "take the early exit out of the loop: work through a block of elements, and test "
               "once after each block.";
    if (has_float_chain && !spot_flags(evidence).may_reorder_floats)
        return advice->reordering
                   ? say(evidence,
                         "let the compiler reorder floating-point arithmetic (%s), which changes "
                         "the rounding.",
                         advice->reordering)
                   : "keep an array of partial results, and combine them after the loop.";
    if (reloaded && stores)
        return say(
            evidence,
            "read %s into a local variable before the loop, since the stores may alias it. Then %s",
            reloaded->facts.name ? reloaded->facts.name : "what does not change",
            advice->vectorising);
    if (is_conditional || evidence->path_length < evidence->loop->loop->own.instructions)
        return say(evidence,
                   "replace the branch in the loop by a selection that always stores. Then %s",
                   advice->vectorising);
    return advice->vectorising;
}

void find_scalar_loop(struct evidence *evidence)
{
    const struct loop_report *loop = evidence->loop;
    if (!loop || is_assembly(evidence) || loop->loop->inner_count || loop->body.calls ||
        loop->body.atomics || loop->vector_bits || evidence->spot->lanes > 1 ||
        evidence->spot->findings.count || !is_weighty(evidence, evidence->own_samples, 0.7) ||
        !has_only_reductions(evidence))
        return;
    const struct measured_access *access = consecutive_access(evidence);
    double trips = evidence->progress.typical_trips * MAXIMUM(evidence->spot->unrolling, 1);
    bool is_plain = loop->loop->blocks.count == 1 && !evidence->progress.has_early_exit;
    if (!access || trips < FEWEST_VECTOR_TRIPS || (isnan(trips) && !is_plain) ||
        measured_cycles(evidence) > 3 * expected_cycles(evidence))
        return;
    uint32_t width = MAXIMUM(evidence->machine->vector_size, 16);
    if (reads_recent_store(evidence, width))
        return;
    struct finding *finding = add_finding(evidence, &scalar_loop, access->copies.items[0],
                                          part_of_spot(evidence, explained_share));
    finding->position = evidence->spot->position;
    finding->message = say(
        evidence, "the loop works on %s one element at a time, and a vector would hold %u of them.",
        access->facts.name ? access->facts.name : "consecutive data",
        MAXIMUM(width / access->size, 2));
    finding->remedy = vector_remedy(evidence);
    finding->remark =
        compiler_remark(evidence->analysis->image, loop->header, loop->position, evidence->arena);
}
