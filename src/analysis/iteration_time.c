#include "analysis/iteration_time.h"

#include "base/text.h"

#include <math.h>

enum {
    FEWEST_SAMPLES = 10
};

// Where samples are missing, every loop seems faster than it was.
static bool has_all_samples(const struct selection *selection)
{
    vector_each(note, &selection->profile->notes) {
        static const char *const codes[] = {NOTE_LOST_SAMPLES, NOTE_THROTTLED, NOTE_TRUNCATED_FILE};
        if (TEXT_FITS_ANY(note->code, text_equals, codes) &&
            (!note->samples || 100 * note->samples > selection_total(selection).samples))
            return false;
    }
    return !selection->stack_marks;
}

double ns_per_counted_iteration(const struct analyser *analyser, struct cost cost,
                                struct trips trips)
{
    const struct selection *selection = analyser->selection;
    if (!analyser->branches.is_exact || !trips.is_known || !trips.iterations ||
        cost.samples < FEWEST_SAMPLES)
        return NAN;
    const struct event *timed = selection->series.items->event;
    const struct event *counted = selection->series.items[analyser->branches.series].event;
    if (!counted->is_counted || !event_tells_time(timed) ||
        timed->inputs_hash != counted->inputs_hash || !has_all_samples(selection))
        return NAN;
    return event_nanoseconds(timed, cost.samples, cost.period) / (double)trips.iterations;
}
