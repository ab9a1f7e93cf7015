// The parts of a loop's report in words, so that all outputs put them alike.
#pragma once

#include "analysis/loop_report.h"
#include "base/buffer.h"

// Such as "mm.c:15", or "stl_algo.h:2122 (mm.cc:17)". Adds nothing where the line is not known.
void add_loop_position(struct buffer *text, const struct loop_report *report);

// "not repeated", "irreducible", or NULL for an ordinary loop.
const char *loop_shape_name(enum loop_shape shape);

// What ran outside inner loops, such as "256-bit vector float, 2 divisions", and then its shape.
void add_loop_traits(struct buffer *text, const struct loop_report *report);

// Such as "64 iterations", or "~61.5 iterations" for an estimate. The loop must have been entered.
void add_trips(struct buffer *text, struct trips trips);
