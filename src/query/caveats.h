// What a selection cannot show, as notes.
#pragma once

#include "query/selection.h"

// Adds the recording's own notes, and those on the selected samples with the largest first.
void selection_add_notes(const struct selection *shown, struct notes *notes);
