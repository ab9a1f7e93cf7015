// What a trace could not show.
#include "base/buffer.h"
#include "profile/traces/trace_counter_private.h"

static const char *const explanations[GAP_REASONS] = {
    [GAP_OVERFLOW] = "where the processor dropped packets (trace less, or with fewer timing "
                     "packets: cyc=0,mtc=0)",
    [GAP_LOST_DATA] = "where the recorder fell behind (record with a larger buffer: -m,64M)",
    [GAP_MISSING_CODE] = "where it leads into code that is not to be had (give the recorded files "
                         "with --symfs, and record a kernel with --kcore)",
    [GAP_UNDECODABLE] = "where it does not fit the code (which may have changed as it ran)",
    [GAP_OTHER_STACK] = "where a thread went on in another stack, as coroutines do (only its "
                        "callers are lost)",
};

static void note_gaps(const struct trace_counter *tracer, struct notes *notes)
{
    SCOPED_BUFFER struct buffer reasons = {0};
    uint64_t total = 0;
    for (size_t reason = 0; reason < GAP_REASONS; reason++) {
        if (!tracer->gaps[reason])
            continue;
        buffer_add_string(&reasons, total ? "; " : "");
        buffer_add_grouped(&reasons, tracer->gaps[reason]);
        buffer_add_format(&reasons, " %s", explanations[reason]);
        total += tracer->gaps[reason];
    }
    if (total)
        notes_add(notes, NOTE_TRACE_GAP, 0,
                  "the trace has gaps, after which stacks start afresh: %s",
                  buffer_string(&reasons));
}

// An image that has samples gets its note with those.
static void note_missing_images(const struct trace_counter *tracer, struct profile *profile)
{
    SCOPED_FREE bool *is_sampled = allocate(profile->images->images.count, sizeof *is_sampled);
    vector_each(tally, &profile->tallies)
        is_sampled[profile->locations.items[tally->location].image] = true;
    vector_each(missing, &tracer->missing_images) {
        struct image *image = profile_image(profile, missing->key);
        image_load(image);
        struct image_problem problem = image_code_problem(image);
        if (problem.code && !is_sampled[missing->key])
            notes_add(&profile->notes, problem.code, 0, "%s", problem.message);
    }
}

void trace_counter_add_notes(const struct trace_counter *tracer, struct profile *profile)
{
    note_gaps(tracer, &profile->notes);
    note_missing_images(tracer, profile);
    if (tracer->guesses && profile->is_by_stack)
        notes_add(&profile->notes, NOTE_AMBIGUOUS_STACK, 0,
                  "%ju times a longjmp or an exception led to a function that was on the stack "
                  "more than once; the innermost was taken, so its recursion may show too deep",
                  (uintmax_t)tracer->guesses);
}
