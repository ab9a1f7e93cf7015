// What a selection cannot show, as notes.
#pragma once

#include "query/selection.h"

// Adds the recording's own notes, and those on the selected samples with the largest first.
void selection_add_notes(const struct selection *shown, struct notes *notes);

// Whether it shows exact counts, of which so many are withheld that their total misleads.
bool selection_lacks_counts(const struct selection *selection);
