// Choosing single loops to annotate, by their numbers or by a line of source.
#pragma once

#include "view/listing/subjects.h"

// Narrows each subject to the loop of its function that has this number, and drops those without.
MUST_CHECK struct error *narrow_to_loop(const struct selection *selection, const char *number,
                                        subject_list *subjects);

// For a pattern such as "mm.c:15", appends the loops that are written on that line, or else the
// innermost ones that hold it, or else the functions. Appends nothing if the pattern has another
// form, or if no sampled function has code from such a file.
MUST_CHECK struct error *subjects_at_line(const struct selection *selection, const char *pattern,
                                          subject_list *subjects);
