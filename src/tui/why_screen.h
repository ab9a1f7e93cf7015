// Why the hot spots are slow, with a way from each finding to its instruction.
#pragma once

#include "tui/screen.h"
#include "view/listing/subjects.h"

// Without subjects, it is of the whole program.
struct screen *why_screen_create(struct browser *browser, const subject_list *subjects);
