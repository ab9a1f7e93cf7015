#include "analysis/diff/significance.h"

#include <math.h>

// One side's runs.
struct estimate {
    size_t runs;
    double mean, samples; // for one run
    double variance;      // between runs; zero if there is only one
    double of_sampling;   // the least that it can truly be
};

static struct estimate estimate_from(const struct cost *costs, size_t runs, double factor)
{
    struct estimate estimate = {runs};
    for (size_t run = 0; run < runs; run++) {
        estimate.mean += factor * (double)costs[run].period / (double)runs;
        estimate.samples += (double)costs[run].samples / (double)runs;
    }
    for (size_t run = 0; runs > 1 && run < runs; run++)
        estimate.variance +=
            pow(factor * (double)costs[run].period - estimate.mean, 2) / (double)(runs - 1);
    return estimate;
}

// A lone run's samples are taken to arrive as in a Poisson process. Where other runs show how the
// whole varies, what is left is the binomial error of a share: a timer that fires 200 times has
// measured the whole to one sample, and half of it to seven.
static double sampling_variance(struct estimate own, struct estimate other, double whole_samples)
{
    double weight =
        own.samples > 0 ? own.mean / own.samples : other.mean / MAXIMUM(other.samples, 1);
    double share = own.runs > 1 && whole_samples > 0 ? own.samples / whole_samples : 0;
    // A side that has no samples might have had one.
    return weight * weight * MAXIMUM(own.samples * (1 - share), 1);
}

// The variance of a side's mean. Adds what it is owed to the divisor of Welch's degrees of freedom.
static double variance_of_mean(struct estimate own, struct estimate other, double *divisor)
{
    // A lone run is taken to vary as much, for its size, as the other side's runs do.
    if (own.runs == 1 && other.mean > 0)
        own.variance = other.variance * pow(own.mean / other.mean, 2);

    // A few runs can agree by luck, but never truly better than sampling allows.
    if (own.variance <= own.of_sampling)
        return own.of_sampling / (double)own.runs;
    double variance = own.variance / (double)own.runs;
    *divisor += variance * variance / (double)((own.runs > 1 ? own.runs : other.runs) - 1);
    return variance;
}

static struct difference with_error(struct estimate old, struct estimate new, double variance,
                                    double freedom)
{
    return (struct difference){.old = old.mean,
                               .new = new.mean,
                               .standard_error = sqrt(variance),
                               .degrees_of_freedom =
                                   (unsigned)MAXIMUM(1, MINIMUM(freedom, MAX_DEGREES_OF_FREEDOM))};
}

static struct difference unpaired_difference(struct estimate old, struct estimate new)
{
    double divisor = 0, variance = variance_of_mean(old, new, &divisor);
    variance += variance_of_mean(new, old, &divisor);
    // Sampling is only the least that runs vary by: they still say how much.
    double most = (double)(old.runs + new.runs - 2);
    return with_error(old, new, variance,
                      divisor > 0 ? MINIMUM(variance * variance / divisor, most) : most);
}

// What slows the machine for a while slows both runs of a pair, and drops out of their difference.
static struct difference paired_difference(const struct cost *costs, struct estimate old,
                                           struct estimate new, double old_factor)
{
    double pairs = (double)old.runs, variance = 0;
    for (size_t run = 0; run < old.runs; run++) {
        double change =
            (double)costs[old.runs + run].period - old_factor * (double)costs[run].period;
        variance += pow(change - (new.mean - old.mean), 2) / (pairs - 1);
    }
    return with_error(old, new, MAXIMUM(variance, old.of_sampling + new.of_sampling) / pairs,
                      pairs - 1);
}

struct difference difference_of(const struct cost *costs, const struct design *design,
                                double old_factor)
{
    struct estimate old = estimate_from(costs, design->old_count, old_factor);
    struct estimate new = estimate_from(costs + design->old_count, design->new_count, 1);
    old.of_sampling = sampling_variance(old, new, design->old_samples);
    new.of_sampling = sampling_variance(new, old, design->new_samples);
    if (design_run_count(design) > 2)
        return design->is_paired ? paired_difference(costs, old, new, old_factor)
                                 : unpaired_difference(old, new);
    double assumed = pow(design->assumed_spread * hypot(old.mean, new.mean), 2);
    return with_error(old, new, old.of_sampling + new.of_sampling + assumed, INFINITY);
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
    double chance = bars->risk / (double)MAXIMUM(bars->comparisons, 1);
    double *factor = &bars->factors[difference.degrees_of_freedom];
    if (*factor == 0)
        *factor = student_quantile(chance, difference.degrees_of_freedom);
    return *factor * difference.standard_error;
}
