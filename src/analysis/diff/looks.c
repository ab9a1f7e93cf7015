#include "analysis/diff/looks.h"

double early_look_risk(size_t rounds)
{
    // Each reads all runs so far, so they grow apart.
    static const size_t looks[] = {FEWEST_ROUNDS, 8, 12, 18, 28, 44, 70, 110, 180, 300};
    const size_t count = ARRAY_LENGTH(looks);
    for (size_t i = 0; i < count; i++) {
        if (looks[i] == rounds)
            return (WHOLE_RISK - LAST_LOOK_RISK) / (double)count;
    }
    return 0;
}
