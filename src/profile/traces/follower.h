// Follows the threads of one input's trace, and counts what they did as if it had been sampled:
// each instruction, each call and the time between branches, under the stack of that moment.
//
// Its memory grows with the variety of what ran, not with the length of the trace.
#pragma once

#include "profile/counting/counter.h"
#include "profile/traces/trace.h"

struct follower;

// Borrows all three. One thread uses the follower and its counter at a time.
struct follower *follower_create(struct counter *counter, const struct timeline *timeline,
                                 const struct image_set *images, struct trace_events events);
void follower_destroy(struct follower *follower);

// Counts a sample under the stack that the trace has at its time. All come before the first slice.
void follower_add_sample(struct follower *follower, const struct sample *sample);

// The slices of a thread must come in order.
void follower_add_slice(struct follower *follower, const struct trace_slice *slice);

// Hands all counts to the counter.
void follower_finish(struct follower *follower);

// Tells of the gaps, once the counter has been merged into the profile.
void follower_add_notes(const struct follower *follower, struct profile *profile);
