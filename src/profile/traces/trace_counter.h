// Follows the threads of one input's trace, and counts what they did as if it had been sampled:
// each instruction, each call and the time between branches, under the stack of that moment.
//
// Its memory grows with the variety of what ran, not with the length of the trace.
#pragma once

#include "profile/counting/counter.h"
#include "profile/traces/trace.h"

struct trace_counter;

// Borrows all three. One thread uses the trace counter and its counter at a time.
struct trace_counter *trace_counter_create(struct counter *counter, const struct timeline *timeline,
                                           const struct image_set *images,
                                           struct trace_events events);
void trace_counter_destroy(struct trace_counter *tracer);

// Counts a sample under the stack that the trace has at its time. All come before the first slice.
void trace_counter_add_sample(struct trace_counter *tracer, const struct sample *sample);

// The slices of a thread must come in order.
void trace_counter_add_slice(struct trace_counter *tracer, const struct trace_slice *slice);

// Hands all counts to the counter.
void trace_counter_finish(struct trace_counter *tracer);

// Tells of the gaps, once the counter has been merged into the profile.
void trace_counter_add_notes(const struct trace_counter *tracer, struct profile *profile);
