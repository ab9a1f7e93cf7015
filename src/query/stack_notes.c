#include "query/stack_notes.h"

#include "base/buffer.h"
#include "query/cut_advice.h"
#include "query/focus.h"
#include "query/totals.h"

// A stack has at most one cut, whose reason plus one is in the low bits of its marks.
enum {
    MARK_GAP = 0x80
};

struct flaws {
    struct cost all, flawed, cut, by_reason[CUT_REASONS], with_gap;
    uint8_t *stack_cuts; // see explain_cut
};

static void flaws_deinit(struct flaws *flaws)
{
    free(flaws->stack_cuts);
}

static struct flaws find_flaws(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE uint8_t *of_location = allocate(profile->locations.count, sizeof *of_location);
    for (uint32_t id = profile_first_location(profile, IMAGE_ID_CUT_STACK, 0);
         id < profile->locations.count && image_is_marker(profile->locations.items[id].image);
         id++) {
        const struct location *location = &profile->locations.items[id];
        of_location[id] = location->image == IMAGE_ID_CUT_STACK ? location->address + 1 : MARK_GAP;
    }
    uint8_t *of_stack = gather_along_stacks(profile, of_location);
    struct flaws flaws = {.stack_cuts = of_stack};
    vector_each(tally, &profile->tallies) {
        uint8_t marks = of_stack[tally->callers], cut = marks & ~MARK_GAP;
        if (selection_series_of(selection, tally) != 0)
            continue;
        cost_add(&flaws.all, tally->cost);
        if (marks)
            cost_add(&flaws.flawed, tally->cost);
        if (marks & MARK_GAP)
            cost_add(&flaws.with_gap, tally->cost);
        if (cut) {
            cost_add(&flaws.cut, tally->cost);
            cost_add(&flaws.by_reason[cut - 1], tally->cost);
        }
    }
    for (size_t stack = 0; stack < profile->stacks.count; stack++)
        of_stack[stack] &= ~MARK_GAP;
    return flaws;
}

static char *explain_cuts(const struct selection *selection, const struct flaws *flaws,
                          struct cost whole)
{
    SCOPED_BUFFER struct buffer reasons = {0};
    for (size_t reason = 0; reason < CUT_REASONS; reason++) {
        struct cost cost = flaws->by_reason[reason];
        if (cost.samples == flaws->cut.samples)
            buffer_add_format(&reasons, ". They end ");
        else if (cost_share(cost, flaws->cut) > 0.9)
            buffer_add_format(&reasons, ". Most end ");
        else if (cost_share(cost, flaws->cut) >= 0.1)
            buffer_add_format(&reasons, ". %.2f%% end ", 100 * cost_share(cost, whole));
        else
            continue;
        explain_cut(selection, flaws->stack_cuts, reason, &reasons);
    }
    return string_duplicate(buffer_string(&reasons));
}

static const char *advice_for_gaps(const struct selection *selection)
{
    const struct event *event = selection->series.items[0].event;
    if (event->is_precise)
        return "; a precise event takes the stack some instructions after the sample, so record "
               "with one that is not, such as -e cycles";
    return !event->has_stack_copies && can_unwind_copies(selection)
               ? "; record with --call-graph dwarf to see callers of code without frame pointers"
               : "";
}

static void note_cuts(const struct selection *selection, const struct flaws *flaws,
                      struct notes *notes)
{
    struct cost whole = selection_total(selection);
    SCOPED_FREE char *reasons = explain_cuts(selection, flaws, whole);
    notes_add(notes, NOTE_CUT_STACKS, flaws->cut.samples,
              "%.2f%% of stacks are cut short and stand under [cut stack], so outer functions "
              "lack that cost%s",
              100 * cost_share(flaws->cut, whole), reasons);
}

// A stack that --focus left out may have had the wanted frame in the part that is not known.
static void note_doubtful_focus(const struct selection *selection, struct notes *notes)
{
    struct selection rest = *selection;
    rest.wanted_marks = 0;
    SCOPED(flaws_deinit) struct flaws flaws = find_flaws(&rest);
    if (flaws.flawed.samples == flaws.by_reason[CUT_IN_UNMAPPED].samples)
        return;
    struct cost whole = selection_total(selection);
    cost_add(&whole, flaws.all);
    SCOPED_FREE char *reasons = flaws.cut.samples ? explain_cuts(&rest, &flaws, whole) : NULL;
    notes_add(
        notes, NOTE_DOUBTFUL_FOCUS, flaws.flawed.samples,
        "%.2f%% of stacks are not whole, so --focus leaves them out although they may belong%s",
        100 * cost_share(flaws.flawed, whole), reasons ? reasons : advice_for_gaps(selection));
}

// An image that has samples of its own gets its note with those.
static void note_callers_images(const struct selection *selection, struct notes *notes)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE uint32_t *sets = reallocate(NULL, profile->locations.count, sizeof *sets);
    SCOPED_FREE bool *is_sampled = allocate(profile->images->images.count, sizeof *is_sampled);
    vector_each(tally, &profile->tallies) {
        if (selection_series_of(selection, tally) == 0)
            is_sampled[profile->locations.items[tally->location].image] = true;
    }
    bool is_any = false;
    vector_each(location, &profile->locations) {
        bool is_wanted = !is_sampled[location->image] &&
                         image_problem(profile_image(profile, location->image)).code;
        sets[vector_index(&profile->locations, location)] = is_wanted ? location->image : NO_ID;
        is_any |= is_wanted;
    }
    if (!is_any)
        return;
    size_t count = profile->images->images.count;
    SCOPED_FREE struct cost *totals = selection_totals(
        selection, (struct location_sets){.count = count, .firsts = NULL, .sets = sets});
    for (uint32_t image = 0; image < count; image++) {
        uint64_t samples = totals[image * selection->series.count].samples;
        struct image_problem problem = image_problem(profile_image(profile, image));
        if (samples)
            notes_add(notes, problem.code, samples, "%s", problem.message);
    }
}

void selection_add_stack_notes(const struct selection *selection, struct notes *notes)
{
    const struct series *series = &selection->series.items[0];
    if (!selection->profile->is_by_stack || !series->total.samples)
        return;
    if (!event_has_stacks(series->event)) {
        notes_add(notes, NOTE_NO_STACKS, series->total.samples,
                  "the samples have no call stacks, so no caller is known; %s",
                  how_to_get_stacks(series->event));
        return;
    }
    SCOPED(flaws_deinit) struct flaws flaws = find_flaws(selection);
    if (flaws.cut.samples)
        note_cuts(selection, &flaws, notes);
    if (flaws.with_gap.samples)
        notes_add(notes, NOTE_MISSING_CALLERS, flaws.with_gap.samples,
                  "%.2f%% of stacks pass over a caller, shown as [missing caller]%s",
                  100 * cost_share(flaws.with_gap, series->total), advice_for_gaps(selection));
    if (selection->wanted_marks)
        note_doubtful_focus(selection, notes);
    note_callers_images(selection, notes);
}
