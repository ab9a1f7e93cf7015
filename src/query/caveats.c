#include "query/caveats.h"

#include "base/text.h"
#include "code/files/finder.h"
#include "profile/spaces/address_space.h"
#include "query/runtime_advice.h"
#include "query/stack_notes.h"

#include <math.h>

struct image_gap {
    uint64_t samples, unnamed;
};

// clang-format off
static const struct {
    enum doubt doubt;
    const char *code, *message;
} doubt_notes[] = {
    {DOUBT_COPIED_TEXT, NOTE_COPIED_TEXT,
     "code in anonymous memory is named from the file that was mapped there before, as a copy of "
     "it on huge pages; record without that copying to be certain"},
    {DOUBT_REUSED_ADDRESS, NOTE_AMBIGUOUS_JIT,
     "generated code lay at an address that was used more than once, and a perf map has no times, "
     "so it has the last name given there; have the runtime write a jitdump to be certain"},
    {DOUBT_UNTIMED_DUMP, NOTE_AMBIGUOUS_JIT,
     "generated code lay at an address that was used more than once, and the jitdump's times are "
     "not the samples', so it is left unnamed; record with `hotloop record` or `perf record -k mono`"},
    {DOUBT_CHANGED_CODE, NOTE_CHANGED_CODE,
     "generated code changed between two readings, and samples of that time count towards the "
     "earlier bytes; have the runtime write a jitdump to be certain"},
};
// clang-format on

// Samples of the first series, by what may be wrong with them.
struct gaps {
    struct image_gap *images;
    uint64_t unmapped_in_kernel; // not among those of the images
    uint64_t doubted[ARRAY_LENGTH(doubt_notes)];
};

static struct gaps find_gaps(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct gaps gaps = {allocate(profile->images->images.count, sizeof *gaps.images)};
    vector_each(tally, &profile->tallies) {
        if (selection_series_of(selection, tally) != 0)
            continue;
        const struct location *location = &profile->locations.items[tally->location];
        if (location->image == IMAGE_ID_UNMAPPED && location->address >> 63) {
            gaps.unmapped_in_kernel += tally->cost.samples;
            continue;
        }
        gaps.images[location->image].samples += tally->cost.samples;
        if (!profile->functions.items[location->function].symbol.raw_name)
            gaps.images[location->image].unnamed += tally->cost.samples;
        for (size_t i = 0; tally->doubts && i < ARRAY_LENGTH(doubt_notes); i++)
            gaps.doubted[i] += tally->doubts & doubt_notes[i].doubt ? tally->cost.samples : 0;
    }
    // The layers of generated code are one object to the reader.
    for (uint32_t image = 0; image < profile->images->images.count; image++) {
        uint32_t layer = image_set_origin(profile->images, image)->layer;
        if (layer) {
            gaps.images[image - layer].samples += gaps.images[image].samples;
            gaps.images[image - layer].unnamed += gaps.images[image].unnamed;
            gaps.images[image] = (struct image_gap){0};
        }
    }
    return gaps;
}

static const char *why_unnamed(const struct image_set *images, uint32_t image)
{
    enum image_kind kind = image_set_origin(images, image)->kind;
    bool is_generated = kind == IMAGE_ANONYMOUS || kind == IMAGE_GENERATED;
    const char *advice = is_generated ? runtime_advice_for(images).for_names : NULL;
    if (advice)
        return advice;
    if (image == IMAGE_ID_GUEST || image == IMAGE_ID_HYPERVISOR)
        return "this code ran outside the recorded system; record there to see into it";
    if (kind == IMAGE_UNMAPPED)
        return "this code lies in no recorded mapping; if records were lost, record with a larger "
               "buffer "
               "(-m)";
    if (kind == IMAGE_ANONYMOUS)
        return "this code was generated at run time, and is in no file; have the runtime write a "
               "perf map or "
               "a jitdump, or record with `hotloop record`, which saves the code";
    if (kind == IMAGE_GENERATED)
        return "this code has no names; have the runtime write a perf map or a jitdump";
    return "some of its code has no symbols; install its debug package, or give its debug files "
           "with --debug-dir";
}

static void note_image(const struct profile *profile, uint32_t image, struct image_gap gap,
                       struct notes *notes)
{
    const struct image_origin *origin = image_set_origin(profile->images, image);
    struct image_problem problem = image_problem(profile_image(profile, image));
    if (problem.code)
        notes_add(notes, problem.code, gap.samples, "%s", problem.message);
    else if (gap.unnamed)
        notes_add(notes, NOTE_UNNAMED_CODE, gap.unnamed, "%s: %s", origin->path,
                  why_unnamed(profile->images, image));
}

// A frequency makes the kernel adjust the period as it goes, and now and then it overshoots wildly.
static void note_absurd_period(const struct selection *selection, struct notes *notes)
{
    enum {
        TIMES_THE_MEAN = 100,
        LEAST_PERCENT = 10
    };
    const struct series *series = &selection->series.items[0];
    double largest = (double)series->largest_period, total = (double)series->total.period;
    if (!series->event->times_waits && selection->takes_all_images && !selection->stack_marks &&
        series->total.samples > 1 && 100 * largest > LEAST_PERCENT * total &&
        largest > TIMES_THE_MEAN * (total - largest) / (double)(series->total.samples - 1))
        notes_add(
            notes, NOTE_ABSURD_PERIOD, 1,
            "one sample weighs %.0f%% of all %s, which distorts every share; go by the sample "
            "counts, or record with a fixed period (-c)",
            100 * largest / total, series->name);
}

// A share of n samples is off by up to 1 / sqrt(n), nineteen times in twenty. With a short fixed
// period, few samples only say that the event was rare.
static void note_few_samples(const struct series *series, struct notes *notes)
{
    enum {
        ENOUGH_SAMPLES = 100,
        LONG_PERIOD = 100000
    };
    uint64_t samples = series->total.samples;
    bool is_estimate = series->event->is_frequency ? series->total.period != samples
                                                   : series->event->rate >= LONG_PERIOD;
    if (is_estimate && samples > 0 && samples < ENOUGH_SAMPLES)
        notes_add(notes, NOTE_FEW_SAMPLES, samples,
                  "with so few samples a share can be off by %.0f percentage points; record for "
                  "longer, or at a higher frequency (-F)",
                  100 / sqrt((double)samples));
}

static void note_idle_threads(const struct selection *selection, struct notes *notes)
{
    const struct event *shown = selection->series.items->event;
    vector_each(event, selection->profile->events) {
        if (event->idle_threads && shown->times_waits && shown != event)
            notes_add(notes, NOTE_IDLE_THREADS, 0,
                      "the waits of %u threads in idle pools are left out; -e %s shows them",
                      event->idle_threads, event->name);
    }
}

bool selection_lacks_counts(const struct selection *selection)
{
    enum {
        NEGLIGIBLE_PARTS = 1000
    };
    const struct series *series = selection->series.items;
    return series->event->is_counted && selection->profile->branches.withheld_instructions >
                                            series->total.period / NEGLIGIBLE_PARTS;
}

static void note_withheld_counts(const struct selection *selection, struct notes *notes)
{
    if (selection_lacks_counts(selection))
        notes_add(notes, NOTE_UNCOUNTED_CODE, selection->profile->branches.withheld_instructions,
                  "the instructions of functions that ran differently under Valgrind are left "
                  "out; for all that it counted, read a file that Callgrind wrote");
}

static int compare_notes(const void *first, const void *second)
{
    const struct note *a = first, *b = second;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
                                    : text_compare(a->message, b->message);
}

void selection_add_notes(const struct selection *shown, struct notes *notes)
{
    struct selection recorded = selection_as_recorded(shown), *selection = &recorded;
    const struct profile *profile = selection->profile;
    notes_add_all(notes, &profile->notes);
    notes_add_all(notes, &selection->notes);
    note_absurd_period(selection, notes);
    note_few_samples(selection->series.items, notes);
    note_idle_threads(selection, notes);
    note_withheld_counts(selection, notes);

    SCOPED_NOTES struct notes on_code = {0};
    struct gaps gaps = find_gaps(selection);
    for (uint32_t image = 0; image < profile->images->images.count; image++) {
        if (gaps.images[image].samples)
            note_image(profile, image, gaps.images[image], &on_code);
    }
    free(gaps.images);
    if (gaps.unmapped_in_kernel)
        notes_add(&on_code, NOTE_UNNAMED_CODE, gaps.unmapped_in_kernel,
                  "kernel code lies in no recorded mapping, as that of a module loaded while "
                  "recording does; record again once it is loaded");
    for (size_t i = 0; i < ARRAY_LENGTH(doubt_notes); i++) {
        if (gaps.doubted[i])
            notes_add(&on_code, doubt_notes[i].code, gaps.doubted[i], "%s", doubt_notes[i].message);
    }
    selection_add_stack_notes(selection, &on_code);
    vector_sort(&on_code, compare_notes);
    notes_add_all(notes, &on_code);
    debuginfod_add_note(&profile->images->finder->debuginfod, notes);
}
