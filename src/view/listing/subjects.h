// Choosing what to annotate.
#pragma once

#include "view/listing/listing.h"
#include "view/parts.h"

typedef VECTOR(struct listing_subject) subject_list;

// The sampled functions, hottest first, as far as the limits allow. Gives how many they left out.
size_t hottest_subjects(const struct selection *selection, struct row_limits limits,
                        subject_list *subjects);

// Appends what fits a pattern best, hottest first: functions, or else inlined ones. For
// FILE:LINE, see subjects_at_line.
MUST_CHECK struct error *matching_subjects(const struct selection *selection, const char *pattern,
                                           subject_list *subjects);

// Appends the inlined copies that fit a pattern by more than a part of their name.
void matching_copies(const struct selection *selection, const char *pattern,
                     subject_list *subjects);

// A function and the other sampled compilations that it leads, the hottest first.
void compilation_subjects(const struct selection *selection, uint32_t function,
                          subject_list *subjects);

// Refuses subjects of which so many share code that their listings would grow with its square.
MUST_CHECK struct error *check_overlap(const struct profile *profile, const subject_list *subjects);
