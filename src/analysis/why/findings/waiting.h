// Time off the CPU, as spots at the lines of the program that waited.
#pragma once

#include "analysis/why/report.h"

// Appends the spots in no order, and adds their cost to the report's total. Call it before the
// other spots are chosen by their shares.
void add_waiting_spots(struct why_report *report, const struct selection *selection,
                       const struct why_request *request);
