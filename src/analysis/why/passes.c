#include "analysis/why/passes.h"

#include "analysis/why/observations.h"

#include <math.h>

enum {
    WIDEST_SPREAD = 2,      // between the lengths of passes, as a ratio
    FEWEST_BOUNDS = 5,      // observations, where each gives the length of its pass
    FEWEST_POSITIONS = 50,  // where only their spread does
    SHORTEST_EVEN_PASS = 16 // in a shorter one, time is far from proportional to iterations
};

static const double most_error = 0.04;

// Whether sorted numbers lie evenly from zero up to, but not including, `end`.
static bool are_even(const observation_list *sorted, double end)
{
    double tolerance = 1 / end + 0.02 + 1 / sqrt((double)sorted->count);
    for (int quarter = 1; quarter < 4; quarter++) {
        if (fabs(((double)quantile(sorted, quarter / 4.0) + 0.5) / end - quarter / 4.0) > tolerance)
            return false;
    }
    return sorted->count >= FEWEST_POSITIONS && tolerance < 0.2;
}

// If all passes are equally long, samples fall evenly on their iterations, and the furthest that
// was seen is near the end.
static void count_by_spread(struct passes *passes, size_t count)
{
    SCOPED_VECTOR observation_list done = {0}, left = {0};
    for (const struct pass_position *at = passes->positions; at < passes->positions + count; at++) {
        if (at->done >= 0)
            vector_push(&done, (struct observation){at->done});
        if (at->left >= 0 && !passes->counter.has_other_exits)
            vector_push(&left, (struct observation){at->left});
    }
    observation_list *seen = left.count > done.count ? &left : &done;
    if (seen->count < FEWEST_POSITIONS)
        return;
    sort_observations(seen);
    double end = (double)vector_last(seen)->number + 1;
    if (are_even(seen, end))
        passes->trips = end;
    passes->typical_trips = MINIMUM(end, 2 * (double)quantile(seen, 0.5) + 2);
}

// Whether passes run to their bound, as they do if the other exits are only for errors.
static bool reach_their_bounds(const struct passes *passes, size_t count)
{
    const double scale = 1000;
    SCOPED_VECTOR observation_list parts = {0};
    for (const struct pass_position *at = passes->positions; at < passes->positions + count; at++) {
        if (at->done >= 0 && at->left >= 0)
            vector_push(&parts,
                        (struct observation){(int64_t)(scale * ((double)at->done + 0.5) /
                                                       ((double)at->done + (double)at->left + 1))});
    }
    sort_observations(&parts);
    return parts.count && are_even(&parts, scale);
}

// Samples favour long passes, by their length. The harmonic mean undoes that, unless the lengths
// are far apart: then it hangs on the shortest, which hardly get a sample.
static double mean_trips(const observation_list *lengths)
{
    if (quantile(lengths, 0.98) / WIDEST_SPREAD > quantile(lengths, 0.02))
        return NAN;
    double sum = 0, squares = 0, count = (double)lengths->count;
    vector_each(length, lengths) {
        sum += 1 / (double)length->number;
        squares += 1 / ((double)length->number * (double)length->number);
    }
    double error = sqrt(MAXIMUM(squares / (sum * sum) - 1 / count, 0));
    return error <= most_error ? count / sum : NAN;
}

static bool count_by_bounds(struct passes *passes, size_t count)
{
    SCOPED_VECTOR observation_list lengths = {0};
    for (const struct pass_position *at = passes->positions; at < passes->positions + count; at++) {
        if (at->done >= 0 && at->left >= 0 && at->left < INT64_MAX - at->done)
            vector_push(&lengths, (struct observation){at->done + at->left + 1});
    }
    if (lengths.count < FEWEST_BOUNDS ||
        (passes->counter.has_other_exits && !reach_their_bounds(passes, count)))
        return false;
    sort_observations(&lengths);
    passes->typical_trips = (double)quantile(&lengths, 0.5);
    passes->trips_vary = lengths.items[0].number != vector_last(&lengths)->number;
    if (!passes->trips_vary)
        passes->trips = passes->typical_trips;
    else if (lengths.count >= FEWEST_POSITIONS && quantile(&lengths, 0.25) >= SHORTEST_EVEN_PASS)
        passes->trips = mean_trips(&lengths);
    return true;
}

void passes_init(struct passes *passes, struct evidence *evidence, const struct loop_values *values)
{
    size_t count = evidence->moments.count;
    *passes = (struct passes){.values = values,
                              .positions = allocate(count, sizeof *passes->positions),
                              .trips = NAN,
                              .typical_trips = NAN};
    loop_counter_init(&passes->counter, values);
    for (uint32_t i = 0; i < count; i++)
        passes->positions[i] = loop_counter_position(&passes->counter, at_moment(evidence, i));
    if (!count_by_bounds(passes, count))
        count_by_spread(passes, count);
    if (passes->counter.is_tested_first) {
        passes->trips--;
        passes->typical_trips--;
    }
}

void passes_deinit(struct passes *passes)
{
    loop_counter_deinit(&passes->counter);
    free(passes->positions);
}
