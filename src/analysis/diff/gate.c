#include "analysis/diff/gate.h"

#include <math.h>

struct gate gate_judge(const struct cost *costs, struct design design, double allowed)
{
    design.assumed_spread = design.is_counted ? 0 : LONE_RUN_SPREAD;
    struct error_bars bars = {1, design.risk};
    struct difference plain = difference_of(costs, &design, 1);
    struct difference to_limit = difference_of(costs, &design, 1 + allowed);
    double growth = plain.new - plain.old, excess = to_limit.new - to_limit.old;
    double error = error_bar(&bars, to_limit);

    struct gate gate = {.verdict = GATE_UNDECIDED,
                        .is_settled = fabs(excess) > error,
                        .growth = plain.old > 0 ? growth / plain.old : INFINITY,
                        .utmost = plain.old > 0 ? (growth + error) / plain.old : INFINITY};
    if (gate.is_settled && excess < 0)
        gate.verdict = GATE_PASSED;
    else if (excess > 0 && growth > error_bar(&bars, plain))
        gate.verdict = GATE_GREW;
    return gate;
}
