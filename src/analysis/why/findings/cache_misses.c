// Accesses that wait for memory, by the way in which they move.
#include "analysis/why/findings/finding.h"
#include "analysis/why/observations.h"
#include "base/text.h"

#include <math.h>

static const struct cause strided = {"strided-access", "Strided access"},
                          scattered = {"scattered-access", "Scattered access"},
                          chase = {"pointer-chase", "Pointer chase"},
                          streaming = {"streaming", "Streaming"};

static const double least_share = 0.3;

// The accesses that pass a test, taken together.
struct suspects {
    const struct measured_access *costliest;
    uint64_t samples;
};

// Late data also holds up what uses it. So where the time is known, all that the instructions
// themselves do not account for is put down to the accesses.
static uint64_t samples_lost(const struct evidence *evidence, struct suspects suspects)
{
    double excess = 1 - expected_cycles(evidence) / measured_cycles(evidence);
    uint64_t others = 0;
    vector_each(access, &evidence->accesses)
        others += access->waited;
    others = MINIMUM(others - suspects.samples, evidence->own_samples);
    uint64_t lost =
        excess > 0 ? MINIMUM(part_of_spot(evidence, excess), evidence->own_samples - others) : 0;
    return MAXIMUM(suspects.samples, lost);
}

static struct suspects find_suspects(const struct evidence *evidence,
                                     bool (*test)(const struct evidence *,
                                                  const struct measured_access *))
{
    struct suspects suspects = {0};
    vector_each(access, &evidence->accesses) {
        if (!test(evidence, access))
            continue;
        suspects.costliest = suspects.costliest ? suspects.costliest : access;
        suspects.samples += access->waited;
    }
    // A store retires before it misses. When too many have, whatever comes next is held up.
    bool is_straight =
        evidence->loop && evidence->path_length == (double)evidence->instructions.count;
    if (suspects.costliest == evidence->accesses.items && suspects.costliest &&
        !suspects.costliest->facts.is_load && is_straight && !evidence->loop->body.divisions &&
        measured_cycles(evidence) > 3 * expected_cycles(evidence))
        suspects.samples = samples_lost(evidence, suspects);
    return suspects;
}

static const char *span_text(const struct evidence *evidence, const struct measured_access *access)
{
    return access->facts.span
               ? say(evidence, ", over %s", size_text(evidence->arena, access->facts.span))
               : "";
}

static bool is_strided(const struct evidence *evidence, const struct measured_access *access)
{
    return access->facts.pattern == PATTERN_STRIDED &&
           (!access->facts.span || access->facts.span > cache_size(evidence, 0));
}

// The `m[i]` of `m[i][j]`, where each row is an allocation of its own and the loop counts i.
static bool is_row_pointer(const struct evidence *evidence, uint32_t id)
{
    const struct value *value = value_at(evidence->values, id);
    return value->kind == VALUE_LOAD && value->size == sizeof(uint64_t) &&
           evolution_of(&evidence->evolution, value->inputs[0]) == EVOLUTION_AFFINE;
}

// How far the start of a sequence of addresses moves from one pass to the next.
static bool outer_step_of(struct evidence *evidence, const struct loop_values *outer,
                          uint32_t address, int64_t *total)
{
    const struct loop_values *inner = &evidence->evolution;
    const struct linear *form = &value_at(inner->graph, address)->form;
    *total = 0;
    for (uint32_t i = 0; i < form->count; i++) {
        uint32_t atom = form->values[i];
        int64_t step = 0;
        if (is_row_pointer(evidence, atom)) {
            if (!outer_step_of(evidence, outer, value_at(inner->graph, atom)->inputs[0], &step) ||
                step)
                return false;
            continue; // each pass visits the same rows
        }
        if (is_carried(inner, atom))
            atom = carried_initial(inner, atom);
        else if (evolution_of(inner, atom) == EVOLUTION_AFFINE)
            continue; // the product of a counter, such as k * n
        if (!usual_step(evidence, outer, atom, &step))
            return false;
        *total = wrapping_add(*total, wrapping_multiply(step, form->factors[i]));
    }
    return true;
}

static bool find_outer_step(struct evidence *evidence, const struct measured_access *access,
                            int64_t *total)
{
    if (!evidence->loop || evidence->loop->loop->parent == NO_ID)
        return false;
    SCOPED(loop_values_deinit) struct loop_values outer;
    loop_values_init(&outer, evidence->values, evidence->loop->loop->parent);
    return outer_step_of(evidence, &outer,
                         evidence->values->instructions[access->copies.items[0]].address, total);
}

// A transposition has one access in order in each loop, so that a swap only trades them.
static bool swap_would_spoil_another(struct evidence *evidence, const struct measured_access *cured)
{
    vector_each(access, &evidence->accesses) {
        int64_t step = 0;
        if (access != cured && access->has_step && access->facts.pattern == PATTERN_SEQUENTIAL &&
            find_outer_step(evidence, access, &step) &&
            (step >= line_size_of(evidence) || step <= -(int64_t)line_size_of(evidence)))
            return true;
    }
    return false;
}

static const char *tiling_remedy(const struct evidence *evidence,
                                 const struct measured_access *access)
{
    const double most_in_tile = 128;
    const int64_t cache_way = 4096; // addresses this far apart compete for one set of the L1 cache
    const char *outer = outer_loop_text(evidence, evidence->loop->loop->parent);
    if (!(evidence->progress.typical_trips * evidence->spot->unrolling <= most_in_tile))
        return say(evidence,
                   "work in tiles of about 16 by 16 iterations of this loop and %s. Swapping "
                   "them would only move the stride to another access.",
                   outer);
    if (access->facts.has_stride && access->facts.stride % cache_way == 0)
        return say(evidence,
                   "pad each row of %s by a cache line. The passes are short enough, but with this "
                   "stride all their lines compete for the same few places in the cache.",
                   access->facts.name ? access->facts.name : "the array");
    return "other sizes of tile, or copy each tile to a small buffer first. Swapping the loops "
           "would only move the stride to another access.";
}

// NULL unless the loop around this one moves the access to its neighbour.
static const char *interchange_remedy(struct evidence *evidence,
                                      const struct measured_access *access)
{
    int64_t step = 0;
    if (!find_outer_step(evidence, access, &step) || !step ||
        magnitude(step) >= line_size_of(evidence))
        return NULL;
    if (swap_would_spoil_another(evidence, access))
        return tiling_remedy(evidence, access);
    return say(evidence, "swap this loop with %s, in which %s moves %s.",
               outer_loop_text(evidence, evidence->loop->loop->parent),
               access_subject(evidence, access), size_text(evidence->arena, magnitude(step)));
}

static const char *stride_remedy(struct evidence *evidence, const struct measured_access *access)
{
    vector_each(other, &evidence->accesses) {
        bool matters =
            is_strided(evidence, other) && 2 * other->waited >= evidence->accesses.items[0].waited;
        const char *interchange = matters ? interchange_remedy(evidence, other) : NULL;
        if (interchange)
            return interchange;
    }
    if (access->name.holder_type && access->name.holder_size == llabs(access->facts.stride))
        return say(evidence,
                   "move the fields that this loop uses out of %s, into arrays of their own.",
                   access->name.holder_type);
    return say(evidence,
               "order the loops or the data so that the innermost loop visits neighbours in %s.",
               access->facts.name ? access->facts.name : "memory");
}

void find_strided_access(struct evidence *evidence)
{
    struct suspects suspects = find_suspects(evidence, is_strided);
    SCOPED_VECTOR id_list loads = {0};
    vector_each(access, &evidence->accesses) {
        for (size_t i = 0; is_strided(evidence, access) &&
                           access->facts.span > cache_size(evidence, 1) && i < access->copies.count;
             i++)
            vector_push(&loads, access->copies.items[i]);
    }
    // A short wait for each of many loads shows mostly on their users.
    suspects.samples += samples_on_users(evidence, &loads) / 2;
    if (!is_weighty(evidence, suspects.samples, least_share) || runs_as_expected(evidence, 1.4))
        return;
    const struct measured_access *access = suspects.costliest;
    uint32_t line = line_size_of(evidence);
    struct finding *finding =
        add_finding(evidence, &strided, access->copies.items[0], samples_lost(evidence, suspects));
    if (access->facts.has_stride)
        finding->message = say(evidence,
                               "%s moves %s an iteration%s. Each step needs another cache line and "
                               "uses %u of its %u bytes.",
                               access_subject(evidence, access),
                               size_text(evidence->arena, llabs(access->facts.stride)),
                               span_text(evidence, access),
                               MINIMUM(access->used / evidence->spot->unrolling, line), line);
    else
        finding->message =
            say(evidence, "%s skips through memory in equal steps%s, and holds %d%% of the cost.",
                access_subject(evidence, access), span_text(evidence, access),
                percent_of_spot(evidence, suspects.samples));
    finding->remedy = stride_remedy(evidence, access);
}

// `mov (%rdi,%rax,4),%eax` leaves no address to sample. Then only a long wait shows that it missed.
static bool is_scattered(const struct evidence *evidence, const struct measured_access *access)
{
    const double cycles_of_miss = 8; // when several overlap
    const double most_lanes = 16;
    if (access->facts.pattern != PATTERN_SCATTERED || access->stays_near)
        return false;
    if (access->facts.span)
        return access->facts.span > 2 * cache_size(evidence, 1);
    double waited = measured_cycles(evidence) * evidence_share(evidence, access->waited);
    double loads = (double)access->copies.count * (access->is_gather ? most_lanes : 1);
    return waited > cycles_of_miss * loads && evidence_share(evidence, access->waited) > 0.7 &&
           !runs_as_expected(evidence, 4);
}

void find_scattered_access(struct evidence *evidence)
{
    struct suspects suspects = find_suspects(evidence, is_scattered);
    if (!is_weighty(evidence, suspects.samples, least_share) || runs_as_expected(evidence, 2))
        return;
    const struct measured_access *access = suspects.costliest;
    struct finding *finding = add_finding(evidence, &scattered, access->copies.items[0],
                                          samples_lost(evidence, suspects));
    const char *name = access_subject(evidence, access);
    int percent = percent_of_spot(evidence, suspects.samples);
    if (access->facts.span) {
        bool fits_last = access->facts.span <= cache_size(evidence, 2);
        finding->message =
            say(evidence,
                "%s lands all over %s, more than the %s cache of %s. Waiting for it is %d%% of the "
                "cost.",
                name, size_text(evidence->arena, access->facts.span),
                fits_last ? "second-level" : "largest",
                size_text(evidence->arena, cache_size(evidence, fits_last ? 1 : 2)), percent);
    } else {
        finding->message = say(evidence,
                               "the address of %s comes from data, and waiting for it is %d%% of "
                               "the cost. That is too long for a hit in the nearer caches.",
                               name, percent);
    }
    finding->remedy =
        interchange_remedy(evidence, access)
            ?: say(evidence,
                   "sort or group the work so that it visits %s in order, make the data "
                   "smaller, or prefetch it several iterations ahead.",
                   access->facts.name ? name : "the data");
}

static bool is_chased(const struct evidence *evidence, const struct measured_access *access)
{
    (void)evidence;
    return access->facts.pattern == PATTERN_CHASED;
}

// The access whose result is the next address, which need not be the first to touch each node.
static const struct measured_access *link_of(const struct evidence *evidence,
                                             const struct chain *chain)
{
    vector_each(step, &chain->steps) {
        const struct value *value = value_at(evidence->values, *step);
        vector_each(access, &evidence->accesses) {
            if (value->kind == VALUE_LOAD && vector_contains(&access->copies, value->instruction))
                return access;
        }
    }
    return NULL;
}

void find_pointer_chase(struct evidence *evidence)
{
    const struct chain *chain = chasing_chain(evidence);
    struct suspects suspects = find_suspects(evidence, is_chased);
    const struct measured_access *link = chain ? link_of(evidence, chain) : NULL;
    if (!link || !is_weighty(evidence, suspects.samples, 0.4))
        return;
    // A small table that a hash or a state machine goes through is a plain dependency chain.
    const struct measured_access *seen = link->facts.span ? link : suspects.costliest;
    bool is_small = seen->facts.span && seen->facts.span <= cache_size(evidence, 0);
    if (is_small && (chain->operations & ~(1U << OPERATION_COPY | 1U << OPERATION_EXTEND_SIGN)))
        return;
    struct finding *finding =
        add_finding(evidence, &chase, link->copies.items[0], suspects.samples);
    finding->message =
        say(evidence,
            "each iteration gets its address from %s in the one before, so no two loads overlap.%s",
            access_subject(evidence, link),
            seen->facts.span ? say(evidence, " They %s over %s.",
                                   seen->advance > 0 ? "lie in order" : "are spread",
                                   size_text(evidence->arena, seen->facts.span))
                             : "");
    bool is_in_array = link->facts.name && text_ends_with(link->facts.name, "[]");
    finding->remedy =
        is_in_array ? "follow several chains in one loop, or make the chains shorter."
                    : "keep the elements in an array and walk that, put several in each node, or "
                      "follow several chains in one loop.";
}

// It may also cover much memory by working long on one small block after another.
static bool is_streaming(const struct evidence *evidence, const struct measured_access *access)
{
    double speed = (double)llabs(access->step) / evidence->progress.nanoseconds;
    return access->facts.pattern == PATTERN_SEQUENTIAL && access->has_step &&
           access->facts.span > cache_size(evidence, 1) && access->advance > 0 &&
           !(access->advance < speed / 2);
}

void find_streaming(struct evidence *evidence)
{
    struct suspects suspects = find_suspects(evidence, is_streaming);
    if (!suspects.costliest || !is_weighty(evidence, suspects.samples, 0.4))
        return;
    // The rows of a stencil are the same memory, and so are the load and the store of an update.
    uint64_t span = 0;
    double speed = 0;
    vector_each(access, &evidence->accesses) {
        bool is_new = is_streaming(evidence, access);
        for (const struct measured_access *other = evidence->accesses.items;
             is_new && other < access; other++) {
            int64_t distance = 0;
            is_new =
                !is_streaming(evidence, other) ||
                !usual_distance(
                    evidence, evidence->values->instructions[access->copies.items[0]].address,
                    evidence->values->instructions[other->copies.items[0]].address, &distance) ||
                fabs((double)distance) > (double)access->facts.span / 4;
        }
        span += is_new ? access->facts.span : 0;
        speed += is_new ? access->advance : 0;
    }
    // Short passes with no time to compare may be going over each block several times.
    double pass = evidence->progress.typical_trips * (double)llabs(suspects.costliest->step);
    bool may_be_blocked =
        isnan(evidence->progress.nanoseconds) && !(pass > (double)cache_size(evidence, 1));
    double least_bytes_per_ns = may_be_blocked ? 16 : 4;
    if (span <= cache_size(evidence, 2) || speed < least_bytes_per_ns ||
        runs_as_expected(evidence, 1.2))
        return;
    struct finding *finding = add_finding(evidence, &streaming, suspects.costliest->copies.items[0],
                                          samples_lost(evidence, suspects));
    finding->message =
        say(evidence,
            "the loop goes in order through %s, more than the largest cache of %s, at %s GB/s. "
            "Memory sets its pace.",
            size_text(evidence->arena, span), size_text(evidence->arena, cache_size(evidence, 2)),
            amount_text(evidence->arena, speed));
    finding->remedy =
        say(evidence,
            "move fewer bytes: use a narrower type for %s, or do all passes over one block before "
            "going on to the next.",
            suspects.costliest->facts.name ? suspects.costliest->facts.name : "the data");
}
