// Code that is slow for how it was built: without optimisation, or for an older processor.
#include "analysis/why/findings/compiler_flags.h"
#include "analysis/why/findings/finding.h"
#include "analysis/why/findings/language_advice.h"
#include "base/text.h"
#include "code/values/unoptimised.h"
#include "query/code_kind.h"

#include <math.h>

static const struct cause unoptimised = {"build-flags", "Not optimised"},
                          narrow_vectors = {"build-flags", "Narrow vectors"};

enum {
    MOST_NEIGHBOURS = 6,
    LARGEST_NEIGHBOUR = 2000, // instructions
    SSE_BITS = 128,
    FEWEST_WIDE_TRIPS = 32, // of the machine's loop
    L2_BYTES_PER_CYCLE = 16 // that any processor with AVX2 sustains
};

// What a package manager installed is not the user's to build.
static bool can_be_rebuilt(const struct evidence *evidence)
{
    static const char *const folders[] = {"/bin/",      "/sbin/",   "/lib",        "/usr/bin/",
                                          "/usr/sbin/", "/usr/lib", "/nix/store/", "/snap/"};
    static const char *const parts[] = {"/site-packages/", "/dist-packages/"};
    const struct function_analysis *analysis = evidence->analysis;
    const char *path = image_origin(analysis->image)->path;
    return image_code_kind(analysis->analyser->selection->profile, analysis->image_id) ==
               CODE_OWN &&
           !TEXT_FITS_ANY(path, text_starts_with, folders) &&
           !TEXT_FITS_ANY(path, text_contains, parts);
}

// rustc splits a crate into units, with names such as "src/main.rs/@/3kq0x".
static bool were_compiled_together(struct unit_build a, struct unit_build b)
{
    if (!a.main_file || !b.main_file || text_compare(a.directory, b.directory) != 0)
        return false;
    const char *mark = strstr(a.main_file, "/@/");
    return mark ? strncmp(a.main_file, b.main_file, mark + 2 - a.main_file) == 0
                : text_equals(a.main_file, b.main_file);
}

// A short function gives little away, and one with volatile variables misleads. So the other hot
// functions of its unit have a say: one that an optimiser must have made decides.
static bool looks_unoptimised(const struct evidence *evidence, struct stack_use own)
{
    // Unoptimised C has a frame pointer. Rust and Go reach their variables through rsp.
    const char *file = evidence->spot->position.file ?: "";
    if (!own.is_heavy || own.shows_optimiser ||
        !(own.has_frame_pointer || text_ends_with(file, ".rs") || text_ends_with(file, ".go")))
        return false;
    struct unit_build build = spot_build(evidence);
    bool is_shown = own.is_unoptimised;
    size_t asked = 0;
    vector_each(function, &evidence->attribution->functions) {
        const struct function_analysis *other = &(*function)->analysis;
        if (*function == evidence->function || other->image != evidence->analysis->image ||
            other->is_sparse || other->graph.instructions.count > LARGEST_NEIGHBOUR ||
            !were_compiled_together(build,
                                    debug_info_build(other->image, analysis_symbol(other)->start)))
            continue;
        struct stack_use use = stack_use_of(access_names_values(other->names));
        if (use.shows_optimiser)
            return false;
        is_shown |= use.is_unoptimised;
        if (++asked == MOST_NEIGHBOURS)
            break;
    }
    return is_shown;
}

void find_unoptimised_code(struct evidence *evidence)
{
    struct compiler_flags flags = spot_flags(evidence);
    if (flags.optimisation > OPTIMISATION_NONE || !can_be_rebuilt(evidence) ||
        (spot_build(evidence).producer && !flags.is_compiled))
        return;
    struct stack_use use =
        evidence->values ? stack_use_of(evidence->values) : (struct stack_use){0};
    // A pragma or an attribute can optimise one function of a unit that is not.
    evidence->is_unoptimised = flags.optimisation == OPTIMISATION_NONE
                                   ? flags.is_go || !evidence->values || use.is_heavy
                                   : looks_unoptimised(evidence, use);
    if (!evidence->is_unoptimised || !is_weighty(evidence, evidence->own_samples, 0.2))
        return;
    uint32_t first = flow_instruction_at(&evidence->analysis->graph, evidence->spot->header);
    struct finding *finding =
        add_finding(evidence, &unoptimised, first == NO_ID ? 0 : first, evidence->own_samples);
    finding->position = evidence->spot->position;
    finding->message = flags.optimisation == OPTIMISATION_NONE
                           ? "the compiler's flags show that optimisation was off."
                           : "the code is as a compiler writes it with optimisation off.";
    if (use.is_heavy)
        finding->message =
            say(evidence, "%s %.0f%% of the function's instructions use variables on the stack.",
                finding->message, 100 * use.share);
    finding->remedy = say(evidence, "%s Then profile again, since the costs will move.",
                          language_advice_for(evidence)->optimising);
}

// Intrinsics have their width whatever the flags.
static bool is_intrinsic(const struct evidence *evidence, uint32_t instruction)
{
    const char *file = debug_info_location(evidence->analysis->image,
                                           evidence_instruction(evidence, instruction)->address)
                           .position.file;
    return file && (text_ends_with(file, "intrin.h") || text_contains(file, "/core_arch/"));
}

// Code that has AVX's encoding was built for it, so there the compiler chose the width.
static bool has_compilers_sse(const struct evidence *evidence)
{
    vector_each(instruction, &evidence->instructions) {
        if (evidence->values->operands[*instruction].is_avx || is_intrinsic(evidence, *instruction))
            return false;
    }
    return evidence->loop->work == WORK_VECTOR && evidence->loop->vector_bits == SSE_BITS;
}

// Whether the loop goes through consecutive elements, which the caches could supply faster.
static bool has_bandwidth_to_spare(const struct evidence *evidence)
{
    uint64_t span = 0, bytes = 0;
    vector_each(access, &evidence->accesses) {
        if (access->evolution == EVOLUTION_INVARIANT)
            continue;
        if (!access->has_step || access->used < llabs(access->step) || !access->facts.span)
            return false;
        span += access->facts.span;
        bytes += llabs(access->step);
    }
    if (span <= cache_size(evidence, 0))
        return span;
    return span <= cache_size(evidence, 1) &&
           (double)bytes <= L2_BYTES_PER_CYCLE * issue_cycles(evidence);
}

void find_narrow_vectors(struct evidence *evidence)
{
    const struct loop_report *loop = evidence->loop;
    uint32_t bits = 8 * evidence->machine->vector_size;
    if (!loop || loop->loop->blocks.count > 1 || loop->body.calls || bits <= SSE_BITS ||
        evidence->spot->findings.count || evidence->spot->lanes < 2 ||
        !is_weighty(evidence, evidence->own_samples, 0.7) || !has_compilers_sse(evidence) ||
        !(evidence->progress.typical_trips >= FEWEST_WIDE_TRIPS) ||
        expected_cycles(evidence) > 1.4 * issue_cycles(evidence) ||
        measured_cycles(evidence) > 3 * issue_cycles(evidence) || !has_bandwidth_to_spare(evidence))
        return;
    // Without a producer, it may as well be written in assembly or with intrinsics.
    const char *widening = language_advice_for(evidence)->widening;
    if (!widening || !spot_flags(evidence).is_compiled || !can_be_rebuilt(evidence))
        return;
    uint32_t header = evidence->analysis->graph.blocks.items[loop->loop->header].first_instruction;
    struct finding *finding =
        add_finding(evidence, &narrow_vectors, header, part_of_spot(evidence, 0.5));
    finding->position = evidence->spot->position;
    finding->message = say(evidence,
                           "the loop uses SSE's vectors of %d bits, and the processor has vectors "
                           "of %u. Its data fits in the caches.",
                           SSE_BITS, bits);
    finding->remedy = widening;
}
