// Checks counts against the samples of the run that they are to stand for.
#pragma once

#include "ingest/input.h"
#include "profile/profile.h"

// Takes from a merged profile the counts that its samples contradict, and notes that it did.
void withhold_contradicted_counts(struct profile *profile, const struct input *input);
