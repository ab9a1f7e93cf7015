// The parts of a spot's report in words, so that all outputs put them alike.
#pragma once

#include "analysis/why/report.h"

// Such as "512 iterations a pass, 1.9 ns each". Empty if neither was measured.
const char *spot_pace_text(struct arena *arena, const struct spot *spot);

// Such as "reads in steps of 2,048 bytes over 1.0 MiB", to follow the name. NULL unless it moves.
const char *access_text(struct arena *arena, const struct spot_access *access);

// What is known of a spot that has no finding, in whole sentences.
const char *spot_measurements_text(struct arena *arena, const struct spot *spot);
