// What the commands can come to read for a profile, found by doing what they do: every function
// that ran or lay on a stack is studied, and every one of its instructions is placed in the source.
#pragma once

#include "analysis/function.h"

// Notes it all in the contents of the profile's search paths. Those borrow from `desk`.
void note_needs(struct analyser *analyser, bool wants_source);
