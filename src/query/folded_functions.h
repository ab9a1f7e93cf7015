// A linker can give one body to functions whose code is the same. No sample then tells them apart.
#pragma once

#include "query/selection.h"

// Names the others that the costly functions may have been.
void selection_add_folding_notes(const struct selection *selection, struct notes *notes);
