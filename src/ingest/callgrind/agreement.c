// Valgrind's processor lacks AVX-512 and some other extensions, so a program may choose other code
// under it. A program may also do other work the second time. The samples show both:
//
//     a sample is at an instruction that was never counted       other code ran
//     a function has far too many or too few for its count       it ran more or less often
//
// Valgrind also runs one thread at a time, so the counts of a spin loop mean nothing.
#include "ingest/callgrind/agreement.h"

#include "ingest/callgrind/counts.h"
#include "ingest/callgrind/variants.h"

enum {
    STRAY_PERCENT = 1,      // of a function's samples may be at instructions without counts
    OTHER_WORK_PERCENT = 5, // of all samples may be in such code, unless the processor explains it
    ENOUGH_SAMPLES = 10,
    MOST_INSTRUCTIONS_PER_NS = 40,
    MOST_NS_PER_INSTRUCTION = 2000
};

struct evidence {
    uint64_t strays, instructions;
    struct cost time;
    bool spins, is_withheld;
};

struct check {
    struct profile *profile;
    uint32_t clock;             // the sampled event that tells the time, or NO_ID
    struct evidence *functions; // only the leaders have any
    bool *has_variants;         // for each image: some of its code depends on the processor
    struct variant_finder variants;
};

static struct evidence *evidence_at(const struct check *check, uint32_t location)
{
    const struct profile *profile = check->profile;
    return &check->functions[profile_function_leader(profile,
                                                     profile->locations.items[location].function)];
}

// An event that only the counted inputs have. Other inputs' samples say nothing of these counts.
static uint32_t choose_event(const struct event_list *events, const struct event *counted)
{
    uint32_t chosen = NO_ID;
    vector_each(event, events) {
        if (!event->is_counted && !event->times_waits &&
            event->inputs_hash == counted->inputs_hash &&
            (chosen == NO_ID ||
             (event_tells_time(event) && !event_tells_time(&events->items[chosen]))))
            chosen = vector_index(events, event);
    }
    return chosen;
}

static void gather(struct check *check)
{
    const struct profile *profile = check->profile;
    SCOPED_FREE bool *was_counted = allocate(profile->locations.count, sizeof *was_counted);
    vector_each(tally, &profile->tallies) {
        if (profile->events->items[tally->event].is_counted) {
            was_counted[tally->location] = true;
            evidence_at(check, tally->location)->instructions += tally->cost.period;
        }
    }
    vector_each(tally, &profile->tallies) {
        if (tally->event != check->clock)
            continue;
        struct evidence *evidence = evidence_at(check, tally->location);
        cost_add(&evidence->time, tally->cost);
        evidence->strays += was_counted[tally->location] ? 0 : tally->cost.samples;
    }
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        const struct location *at = &profile->locations.items[id];
        if (was_counted[id] && is_pause(profile_image(profile, at->image), at->address))
            evidence_at(check, id)->spins = true;
    }
}

// Callgrind counts only user code in files, and charges a stub to its caller.
static bool can_be_counted(const struct profile *profile, const struct function *function)
{
    struct image *image = profile_image(profile, function->image);
    return image_origin(image)->kind == IMAGE_FILE && image_code_file(image) &&
           !image_is_stub(image, function->symbol.start);
}

static bool has_impossible_speed(const struct check *check, const struct evidence *evidence,
                                 struct cost all)
{
    const struct event *clock = &check->profile->events->items[check->clock];
    if (!event_tells_time(clock) || !all.samples)
        return false;
    double interval = event_nanoseconds(clock, all.samples, all.period) / (double)all.samples;
    double samples = (double)evidence->time.samples, instructions = (double)evidence->instructions;
    return instructions > MOST_INSTRUCTIONS_PER_NS * (samples + ENOUGH_SAMPLES) * interval ||
           instructions * MOST_NS_PER_INSTRUCTION < (samples - ENOUGH_SAMPLES) * interval;
}

// Gives whether the whole run did other work.
static bool judge_functions(struct check *check)
{
    const struct profile *profile = check->profile;
    struct cost all = {0};
    for (size_t id = 0; id < profile->functions.count; id++)
        cost_add(&all, check->functions[id].time);
    uint64_t countable = 0, unexplained = 0;
    vector_each(function, &profile->functions) {
        struct evidence *evidence = &check->functions[vector_index(&profile->functions, function)];
        if (!can_be_counted(profile, function)) {
            evidence->is_withheld = evidence->time.samples;
            continue;
        }
        countable += evidence->time.samples;
        bool has_strays = 100 * evidence->strays > STRAY_PERCENT * evidence->time.samples;
        evidence->is_withheld =
            has_strays || evidence->spins || has_impossible_speed(check, evidence, all);
        if (has_strays && may_run_otherwise(&check->variants, function))
            check->has_variants[function->image] = true;
        else if (has_strays)
            unexplained += evidence->strays;
    }
    return unexplained >= ENOUGH_SAMPLES && 100 * unexplained > OTHER_WORK_PERCENT * countable;
}

// A variant without samples may have run only under Valgrind. Where the samples show that an object
// has variants, so may any function of it that was reached through a pointer.
static void withhold_substitutes(struct check *check)
{
    const struct profile *profile = check->profile;
    vector_each(edge, &profile->branches.edges) {
        const struct location *from = &profile->locations.items[edge->from];
        const struct location *to = &profile->locations.items[edge->to];
        struct evidence *callee = evidence_at(check, edge->to);
        if (!callee->time.samples && !callee->is_withheld && from->function != to->function)
            callee->is_withheld = branch_is_indirect(edge->kind)
                                      ? check->has_variants[to->image]
                                      : leads_to_ifunc_variant(&check->variants, edge);
    }
}

static void remove_counts(struct check *check, bool removes_all)
{
    struct profile *profile = check->profile;
    struct branch_counts *branches = &profile->branches;
    const struct event *events = profile->events->items;
    size_t count = profile->locations.count;
    bool *lacks = arena_allocate(&profile->strings->arena, count, sizeof *lacks);
    branches->lacks_counts = lacks;
    for (uint32_t id = 0; id < count; id++)
        lacks[id] = removes_all || evidence_at(check, id)->is_withheld;
    vector_each(tally, &profile->tallies) {
        if (events[tally->event].is_counted && lacks[tally->location])
            branches->withheld_instructions += tally->cost.period;
    }
    vector_keep_if(tally, &profile->tallies,
                   !events[tally->event].is_counted || !lacks[tally->location]);
    vector_keep_if(run, &branches->runs, !events[run->event].is_counted || !lacks[run->first]);

    // A call of a substitute was made, but not to there. Its other targets alone would mislead.
    SCOPED_FREE bool *is_misled = allocate(count, sizeof *is_misled);
    vector_each(edge, &branches->edges)
        is_misled[edge->from] |= lacks[edge->to] && !evidence_at(check, edge->to)->time.samples &&
                                 edge->kind != BRANCH_CONDITIONAL;
    vector_keep_if(edge, &branches->edges,
                   !events[edge->event].is_counted ||
                       !(lacks[edge->from] || is_misled[edge->from]));
}

// The dynamic linker always differs, since it examines the processor and loads Valgrind's library.
static void note_withheld(const struct check *check, const struct input *input)
{
    struct profile *profile = check->profile;
    uint64_t samples = 0, most = 0;
    uint32_t hottest = NO_ID;
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const struct evidence *evidence = &check->functions[id];
        const struct function *function = &profile->functions.items[id];
        if (!evidence->is_withheld || !can_be_counted(profile, function) ||
            is_dynamic_linker(profile_image(profile, function->image)))
            continue;
        samples += evidence->time.samples;
        if (evidence->time.samples > most) {
            most = evidence->time.samples;
            hottest = id;
        }
    }
    if (hottest != NO_ID)
        notes_add(&profile->notes, NOTE_UNCOUNTED_CODE, samples,
                  "%s: some functions, such as %s, ran differently under Valgrind and have no "
                  "counts; most often they spin, or choose their code by the processor",
                  input_name(input), profile_function_label(profile, hottest));
}

void withhold_contradicted_counts(struct profile *profile, const struct input *input)
{
    const struct event *counted = &profile->events->items[input->counts->events.items[0]];
    struct check check = {.profile = profile,
                          .variants.profile = profile,
                          .clock = choose_event(profile->events, counted),
                          .functions = allocate(profile->functions.count, sizeof *check.functions),
                          .has_variants = allocate(profile->images->images.count, sizeof(bool))};
    gather(&check);
    bool is_unchecked = check.clock == NO_ID;
    bool did_other_work = !is_unchecked && judge_functions(&check);
    withhold_substitutes(&check);
    remove_counts(&check, is_unchecked || did_other_work);
    if (is_unchecked)
        notes_add(&profile->notes, NOTE_UNCOUNTED_CODE, 0,
                  "%s: its exact counts are left out, since not all inputs have any; give only "
                  "those that were recorded with --exact",
                  input_name(input));
    else if (did_other_work)
        notes_add(&profile->notes, NOTE_UNCOUNTED_CODE, 0,
                  "%s: its exact counts are left out, since the counted run did other work than "
                  "the sampled one; have the command do the same each time",
                  input_name(input));
    else if (profile->is_by_branch)
        note_withheld(&check, input);
    variant_finder_deinit(&check.variants);
    free(check.functions);
    free(check.has_variants);
}
