#include "analysis/diff/significance.h"

#include <math.h>

// One side's runs.
struct estimate {
    size_t runs;
    double mean, samples; // for one run
    double variance;      // between runs; zero if there is only one
};

static struct estimate estimate_from(const struct cost *costs, size_t runs)
{
    struct estimate estimate = {runs};
    for (size_t run = 0; run < runs; run++) {
        estimate.mean += (double)costs[run].period / (double)runs;
        estimate.samples += (double)costs[run].samples / (double)runs;
    }
    for (size_t run = 0; runs > 1 && run < runs; run++)
        estimate.variance += pow((double)costs[run].period - estimate.mean, 2) / (double)(runs - 1);
    return estimate;
}

// The variance of a side's mean. Adds what it is owed to the divisor of Welch's degrees of freedom.
static double variance_of_mean(struct estimate own, struct estimate other, double *divisor)
{
    // Samples arrive as in a Poisson process, and a side that has none might have had one.
    double weight =
        own.samples > 0 ? own.mean / own.samples : other.mean / MAXIMUM(other.samples, 1);
    double of_sampling = weight * weight * MAXIMUM(own.samples, 1);

    // A lone run is taken to vary as much, for its size, as the other side's runs do.
    if (own.runs == 1 && other.mean > 0)
        own.variance = other.variance * pow(own.mean / other.mean, 2);

    // A few runs can agree by luck, but never truly better than sampling allows.
    if (own.variance <= of_sampling)
        return of_sampling / (double)own.runs;
    double variance = own.variance / (double)own.runs;
    *divisor += variance * variance / (double)((own.runs > 1 ? own.runs : other.runs) - 1);
    return variance;
}

struct difference difference_of(const struct cost *costs, size_t old_count, size_t new_count)
{
    struct estimate old = estimate_from(costs, old_count);
    struct estimate new = estimate_from(costs + old_count, new_count);
    double divisor = 0, variance = variance_of_mean(old, new, &divisor);
    variance += variance_of_mean(new, old, &divisor);
    // With several runs, sampling is only the least that they vary by: they still say how much.
    double most = old_count + new_count > 2 ? (double)(old_count + new_count - 2) : INFINITY;
    double freedom = MINIMUM(divisor > 0 ? variance * variance / divisor : INFINITY, most);
    return (struct difference){.old = old.mean,
                               .new = new.mean,
                               .standard_error = sqrt(variance),
                               .degrees_of_freedom =
                                   (unsigned)MAXIMUM(1, MINIMUM(freedom, MAX_DEGREES_OF_FREEDOM))};
}

// The chance that t is within `limit` of zero: Abramowitz and Stegun, 26.7.3 and 26.7.4.
static double chance_within(double limit, unsigned degrees_of_freedom)
{
    double angle = atan(limit / sqrt(degrees_of_freedom)), cosine = cos(angle);
    unsigned power = degrees_of_freedom % 2;
    double sum = 0, term = power ? cosine : 1;
    for (; power + 2 <= degrees_of_freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return degrees_of_freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_quantile(double chance, unsigned degrees_of_freedom)
{
    double low = 0.01, high = 1e9;
    while (high / low > 1.00001) {
        double middle = sqrt(low * high);
        *(1 - chance_within(middle, degrees_of_freedom) > chance ? &low : &high) = middle;
    }
    return high;
}

double error_bar(struct error_bars *bars, struct difference difference)
{
    // Bonferroni's correction: the comparisons share the chance of being wrong.
    double chance = (100 - CONFIDENCE_PERCENT) / 100.0 / (double)MAXIMUM(bars->comparisons, 1);
    double *factor = &bars->factors[difference.degrees_of_freedom];
    if (*factor == 0)
        *factor = student_quantile(chance, difference.degrees_of_freedom);
    return *factor * difference.standard_error;
}
