#include "analysis/why/report.h"

#include "analysis/why/findings/finding.h"
#include "analysis/why/findings/waiting.h"
#include "base/workers.h"
#include "query/positions.h"

#include <math.h>

enum {
    MOST_MEASURED_INSTRUCTIONS = 200000, // in a function
    SPOTS_FOR_SHARING = 8                // measured even if fewer are asked for
};

// A detector may stay silent because of what an earlier one found. Among findings that explain
// equally many samples, the earlier comes first.
static const struct {
    detector *detect;
    bool needs_values;
    bool needs_optimised; // in other code, what it finds is only a symptom
} detectors[] = {
    {find_unoptimised_code, false},
    {find_page_faults, false},
    {find_repeated_call, false},
    {find_division, false},
    {find_store_forwarding, true, true},
    {find_pointer_chase, true},
    {find_scattered_access, true},
    {find_strided_access, true},
    {find_streaming, true},
    {find_unpredictable_branch, true},
    {find_memory_dependency, true, true},
    {find_dependency_chain, true, true},
    {find_short_loop, true, true},
    {find_scalar_loop, true, true},
    {find_narrow_vectors, true, true},
};

struct investigation {
    struct why_report *report;
    const struct why_request *request;
    struct attribution attribution;
    id_list measured; // functions of the attribution
    VECTOR(struct spot) spots;
    VECTOR(struct evidence) evidence; // for each of them
};

static int compare_attributed(const void *first, const void *second)
{
    const struct attributed_spot *a = first, *b = second;
    int order = cost_compare(a->cost, b->cost);
    order = order ? order : COMPARE(a->key.function, b->key.function);
    return order ? order : COMPARE(a->key.loop, b->key.loop);
}

static struct spot describe(const struct analysed_function *function,
                            const struct attributed_spot *attributed)
{
    const struct function_analysis *analysis = &function->analysis;
    struct spot spot = {.function = function->id,
                        .is_loop = attributed->key.loop != NO_ID,
                        .header = analysis_symbol(analysis)->start,
                        .cost = attributed->cost,
                        .trips = NAN,
                        .ns_per_iteration = NAN,
                        .unrolling = 1,
                        .lanes = 1};
    vector_each(outside, &attributed->outside)
        spot.samples_elsewhere += outside->samples;
    vector_each(tally, &attributed->tallies)
        vector_push(&spot.tallies, *tally);
    if (spot.is_loop) {
        const struct loop_report *loop = &function->loops.items[attributed->key.loop];
        spot.header = loop->header;
        spot.position = loop->called_from.line ? loop->called_from : loop->position;
    } else {
        spot.position =
            location_seen_from(debug_info_location(analysis->image, spot.header), 0).position;
    }
    return spot;
}

static bool is_asked_for(const struct why_request *request, const struct profile *profile,
                         uint32_t function)
{
    vector_each(asked, request->functions) {
        if (profile_function_leader(profile, *asked) == profile_function_leader(profile, function))
            return true;
    }
    return !request->functions->count;
}

static bool is_readable(const struct function_analysis *analysis)
{
    return !analysis->is_sparse && !analysis->text.instructions.count &&
           analysis->graph.instructions.count <= MOST_MEASURED_INSTRUCTIONS;
}

static bool has_operands(const struct function_analysis *analysis)
{
    return architecture_has_operands(image_architecture(analysis->image));
}

static void read_names_and_values(void *context, size_t task, unsigned worker)
{
    (void)worker;
    const struct investigation *investigation = context;
    uint32_t id = investigation->measured.items[task];
    struct access_names *names = investigation->attribution.functions.items[id]->analysis.names;
    access_names_read(names);
    access_names_values(names);
}

static void measure(struct investigation *investigation, struct evidence *evidence)
{
    evidence_weigh(evidence);
    if (vector_contains(&investigation->measured, evidence->attributed->key.function))
        evidence_measure(evidence);
    else if (is_readable(evidence->analysis))
        investigation->report->lacks_operands = true;
}

static void investigate(struct investigation *investigation,
                        const struct attributed_spot *attributed)
{
    const struct analysed_function *function =
        investigation->attribution.functions.items[attributed->key.function];
    uint32_t loop = attributed->key.loop;
    struct spot *spot = vector_push(&investigation->spots, describe(function, attributed));
    struct image_problem problem = function->analysis.problem;
    if (function->analysis.is_sparse && problem.code)
        spot->problem = (struct image_problem){
            problem.code, arena_string(&investigation->report->arena, problem.message)};
    struct evidence *evidence =
        vector_push(&investigation->evidence,
                    (struct evidence){
                        .spot = spot,
                        .arena = &investigation->report->arena,
                        .attribution = &investigation->attribution,
                        .attributed = attributed,
                        .function = function,
                        .analysis = &function->analysis,
                        .machine = &investigation->attribution.analyser.selection->profile->machine,
                        .loop_id = loop,
                        .loop = loop == NO_ID ? NULL : &function->loops.items[loop],
                    });
    measure(investigation, evidence);
    for (size_t i = 0; i < ARRAY_LENGTH(detectors); i++) {
        if (((evidence->values && !spot->is_mostly_unsampled) || !detectors[i].needs_values) &&
            !(evidence->is_unoptimised && detectors[i].needs_optimised))
            detectors[i].detect(evidence);
    }
}

static void investigate_hot_spots(struct investigation *investigation, uint64_t least_period)
{
    const struct why_request *request = investigation->request;
    const struct profile *profile = investigation->attribution.analyser.selection->profile;
    const struct register_samples *samples = &profile->register_samples;
    bool may_share = samples->count && samples->items[0].tid != vector_last(samples)->tid;
    __auto_type attributed = &investigation->attribution.spots;
    vector_sort(attributed, compare_attributed);
    SCOPED_VECTOR id_list chosen = {0};
    size_t shown = 0;
    vector_each(spot, attributed) {
        const struct analysed_function *function =
            investigation->attribution.functions.items[spot->key.function];
        bool is_shown = is_asked_for(request, profile, function->id) &&
                        (!request->most_spots || shown < request->most_spots);
        if (spot->cost.period < least_period ||
            (!is_shown && !(may_share && vector_index(attributed, spot) < SPOTS_FOR_SHARING)))
            continue;
        shown += is_shown;
        vector_push(&chosen, vector_index(attributed, spot));
        if (is_readable(&function->analysis) && has_operands(&function->analysis) &&
            !vector_contains(&investigation->measured, spot->key.function))
            vector_push(&investigation->measured, spot->key.function);
    }
    workers_run(profile->jobs, investigation->measured.count, read_names_and_values, investigation);
    vector_reserve(&investigation->spots, chosen.count); // the evidence points into it
    vector_each(index, &chosen)
        investigate(investigation, &attributed->items[*index]);
    if (may_share)
        find_sharing(investigation->evidence.items, investigation->evidence.count);
}

// By insertion, which keeps the detectors' order among equals.
static void rank_findings(struct spot *spot)
{
    for (size_t i = 1; i < spot->findings.count; i++) {
        struct finding moved = spot->findings.items[i];
        size_t at = i;
        for (; at > 0 && spot->findings.items[at - 1].samples < moved.samples; at--)
            spot->findings.items[at] = spot->findings.items[at - 1];
        spot->findings.items[at] = moved;
    }
}

static void spot_deinit(struct spot *spot)
{
    vector_deinit(&spot->tallies);
    vector_deinit(&spot->accesses);
    vector_deinit(&spot->findings);
}

static int compare_spots(const void *first, const void *second)
{
    const struct spot *a = first, *b = second;
    int order = cost_compare(a->cost, b->cost);
    order = order ? order : COMPARE(a->function, b->function);
    return order ? order : COMPARE(a->header, b->header);
}

static void keep_wanted(struct why_report *report, const struct why_request *request,
                        const struct profile *profile)
{
    vector_sort(&report->spots, compare_spots);
    size_t kept = 0;
    vector_each(spot, &report->spots) {
        rank_findings(spot);
        if (is_asked_for(request, profile, spot->function) &&
            cost_share(spot->cost, report->total) >= request->least_share &&
            (!request->most_spots || kept < request->most_spots))
            report->spots.items[kept++] = *spot;
        else
            spot_deinit(spot);
    }
    report->spots.count = kept;
}

static void investigation_deinit(struct investigation *investigation)
{
    vector_each(evidence, &investigation->evidence)
        evidence_deinit(evidence);
    vector_deinit(&investigation->measured);
    vector_deinit(&investigation->evidence);
    vector_deinit(&investigation->spots);
    attribution_deinit(&investigation->attribution);
}

void why_report_init(struct why_report *report, const struct selection *selection,
                     const struct why_request *request)
{
    struct why_request whole = *request;
    whole.functions = request->functions ? request->functions : &(id_list){0};
    *report = (struct why_report){.total = selection_total(selection),
                                  .has_registers = selection->profile->register_samples.count};
    add_waiting_spots(report, selection, &whole);

    uint64_t least_period = (uint64_t)(request->least_share * (double)report->total.period);
    SCOPED(investigation_deinit) struct investigation investigation = {report, &whole};
    attribution_init(&investigation.attribution, selection, least_period, whole.functions);
    investigate_hot_spots(&investigation, least_period);
    vector_each(spot, &investigation.spots)
        vector_push(&report->spots, *spot);
    keep_wanted(report, &whole, selection->profile);
}

void why_report_deinit(struct why_report *report)
{
    vector_each(spot, &report->spots)
        spot_deinit(spot);
    vector_deinit(&report->spots);
    arena_deinit(&report->arena);
}
