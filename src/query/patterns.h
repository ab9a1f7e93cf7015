// The routines that the patterns of --focus, --ignore, --hide and --show stand for.
#pragma once

#include "query/selection.h"

// Appends the routines that a pattern names as a symbol, or else as a regular expression.
void find_routines_by_name(const struct selection *selection, const char *pattern,
                           id_list *routines);

// The same, but it may also be a kind of code such as "@own", an object, or a shell pattern for
// objects and names.
void find_routines_of_code(const struct selection *selection, const char *pattern,
                           id_list *routines);

// Tells the user that an option's pattern fits nothing.
void note_unmatched(struct selection *selection, const char *option, const char *pattern);
