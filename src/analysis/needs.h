// What an archive must hold beyond the files that opening the recording has found.
//
// No command looks at code outside the functions that ran or lay on a stack. So it is enough to
// take each of their instructions, and keep the files and symbols that describe it.
#pragma once

#include "analysis/function.h"

// Notes them in the archive that is being made, which then borrows from `analyser`.
void note_needs(struct analyser *analyser, bool wants_source);
