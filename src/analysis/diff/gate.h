// Whether a cost has stayed within the growth that is allowed.
#pragma once

#include "analysis/diff/significance.h"

// The share by which a gate takes a run to vary when each side has only one.
#define LONE_RUN_SPREAD 0.05

enum gate_verdict {
    GATE_PASSED, // the error leaves no room for more growth
    GATE_GREW,   // it grew beyond its error, and by more than is allowed
    GATE_UNDECIDED
};

struct gate {
    enum gate_verdict verdict;
    bool is_settled;       // the whole error lies on one side of the limit
    double growth, utmost; // as measured, and as the error allows; shares of the old cost
};

// `costs` has one for each run. `allowed` is a share.
struct gate gate_judge(const struct cost *costs, struct design design, double allowed);
