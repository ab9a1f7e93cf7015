// When an experiment looks at its runs to see whether it can stop.
//
// Each look is another chance to be misled, so the looks share WHOLE_RISK: half goes to the one at
// which the experiment must end, and half in equal parts to those that may end it early.
#pragma once

#include "analysis/diff/significance.h"

enum {
    FEWEST_ROUNDS = 5, // before the first look; a round is one run of each side
    MOST_ROUNDS = 500
};

#define LAST_LOOK_RISK (WHOLE_RISK / 2)

// The risk of an early look after so many rounds, or zero if there is none then.
double early_look_risk(size_t rounds);
