#include "ingest/perf/unsampled.h"

#include "base/clock.h"

// The kernel tells user time from system time by its ticks, so small differences mean nothing.
enum {
    LEAST_TIME = 200 * MILLISECOND,
    LEAST_PERCENT = 20
};

// Where the kernel was left out, its part of a short life cannot be told: a process that saw no
// tick is said to have spent all its time in user space.
static const char *explanation_of(const struct carried_usage *usage, uint64_t missing)
{
    if (usage->at_exits < missing / 2)
        return "so the shares may be far off; if a program there changes its user, or a child was "
               "left out, record the whole machine (-a)";
    if (usage->in_kernel)
        return "since it was spent in the kernel or in many short threads or processes; record "
               "the kernel too, and at a higher frequency (-F)";
    return "since many threads or processes ended within a sampling interval or two; record at a "
           "higher frequency (-F), or the whole machine (-a)";
}

void note_unsampled_time(const struct carried_usage *usage, const char *name, struct notes *notes)
{
    uint64_t missing = usage->used - MINIMUM(usage->sampled, usage->used);
    const char *explanation = NULL;
    if (missing >= LEAST_TIME && missing >= usage->used / 100 * LEAST_PERCENT)
        explanation = explanation_of(usage, missing);
    else if (usage->in_kernel >= LEAST_TIME &&
             usage->in_kernel >=
                 saturating_add(usage->used, usage->in_kernel) / 100 * LEAST_PERCENT)
        explanation = "since it was spent in the kernel; record without :u, as root or with "
                      "kernel.perf_event_paranoid at 1";
    else
        return;
    double part = (double)missing + (double)usage->in_kernel;
    double whole = (double)usage->used + (double)usage->in_kernel;
    notes_add(notes, NOTE_UNSAMPLED_TIME, 0,
              "%.0f%% of the CPU time (%.1f of %.1f s) has no samples in %s, %s",
              100 * part / whole, part / SECOND, whole / SECOND, name, explanation);
}
